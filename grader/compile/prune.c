#include "compile/prune.h"

#include "base/buffer.h"
#include "base/map.h"
#include "compile/declarations.h"
#include "compile/sources.h"

#include <ctype.h>
#include <stdlib.h>

// Names that the compilers look up by themselves, and those that nvcc's generated code uses. If a toolkit
// needs one more, the compile fails and plain nvcc takes over.
static const char implied[] =
    "initializer_list type_info bad_alloc align_val_t nothrow_t size_t ptrdiff_t strong_ordering "
    "weak_ordering "
    "partial_ordering coroutine_traits coroutine_handle threadIdx blockIdx blockDim gridDim warpSize dim3 "
    "uint3 "
    "cudaStream_t cudaError_t cudaKernel_t __cudaPushCallConfiguration __cudaPopCallConfiguration "
    "__cudaGetKernel __cudaLaunchKernel_helper cudaLaunchKernel atexit exit malloc free memcpy memset printf";
// For the host's versions of rsqrt and the like, which nvcc adds at the end.
static const char implied_on_host[] =
    "__isinf __isnan __signbit copysign cos erfc exp exp2 fabs floor log log1p log2 round sin sqrt";

struct claim {
    size_t declaration;
    struct claim *next;
};

struct pruner {
    struct arena *arena;
    struct lexemes lexemes; // less the directives
    struct declarations declarations;
    struct map *claims; // from a name to the declarations that claim it
    bool *kept;
    size_t *unvisited, unvisited_count;
};

uint32_t prune_first_own_line(struct bytes source)
{
    struct arena *scratch = arena_new();
    struct lexemes lexemes = lexer_scan(scratch, source, false);
    size_t at = 0;
    for (struct bytes header; lexer_include(lexemes, at, &header);)
        at += 3;
    uint32_t line = at < lexemes.count ? lexemes.items[at].line : UINT32_MAX;
    arena_free(scratch);
    return line;
}

static void keep(struct pruner *pruner, size_t declaration)
{
    if (!pruner->kept[declaration])
        pruner->unvisited[pruner->unvisited_count++] = declaration;
    pruner->kept[declaration] = true;
}

static void want(struct pruner *pruner, struct bytes text)
{
    const struct claim *first = map_find(pruner->claims, text);
    if (first)
        *map_slot(pruner->claims, text) = NULL;
    for (const struct claim *claim = first; claim; claim = claim->next)
        keep(pruner, claim->declaration);
}

// As in "text"s and 10ms: a letter that no plain number has, or one straight after a string.
static bool has_literal_suffix(const struct lexeme *lexeme)
{
    struct bytes text = lexeme->text;
    if (lexeme->kind == LEXEME_STRING)
        return isalpha((unsigned char)text.data[text.size]);
    bool is_hexadecimal = text.size > 1 && tolower((unsigned char)text.data[1]) == 'x';
    return lexeme->kind == LEXEME_NUMBER &&
           strspn(text.data, is_hexadecimal ? "0123456789abcdefABCDEFxXpPuUlL.'+-"
                                            : "0123456789bBeEfFuUlL.'+-") < text.size;
}

// A range-based `for` calls begin and end, and `auto [a, b]` calls get, without naming them.
static void want_unspoken(struct pruner *pruner, struct lexemes lexemes, size_t at)
{
    if (lexer_is(lexemes, at, "for")) {
        // The bound keeps this linear, and a loop that exceeds it counts as range-based.
        enum {
            LONGEST_HEAD = 64
        };
        size_t semicolons = 0;
        for (size_t i = at; i < at + LONGEST_HEAD && semicolons < 2 && !lexer_is(lexemes, i, ":") &&
                            !lexer_is(lexemes, i, "{");
             i++)
            semicolons += lexer_is(lexemes, i, ";");
        if (semicolons < 2) {
            want(pruner, bytes_of("begin"));
            want(pruner, bytes_of("end"));
        }
    }
    bool may_bind =
        lexer_is(lexemes, at, "auto") && (lexer_is(lexemes, at + 1, "[") || lexer_is(lexemes, at + 2, "[") ||
                                          lexer_is(lexemes, at + 3, "[") || lexer_is(lexemes, at + 4, "["));
    if (may_bind) {
        want(pruner, bytes_of("get"));
        want(pruner, bytes_of("tuple_size"));
        want(pruner, bytes_of("tuple_element"));
    }
}

static void want_words(struct pruner *pruner, struct lexemes lexemes, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        if (lexemes.items[i].kind == LEXEME_WORD) {
            want(pruner, lexemes.items[i].text);
            want_unspoken(pruner, lexemes, i);
        } else if (has_literal_suffix(&lexemes.items[i])) {
            want(pruner, bytes_of("\"\""));
        }
}

static void index_names(struct pruner *pruner)
{
    struct declarations declarations = pruner->declarations;
    pruner->claims = map_new(pruner->arena);
    pruner->kept = ARENA_ARRAY(pruner->arena, bool, declarations.count);
    pruner->unvisited = ARENA_ARRAY(pruner->arena, size_t, declarations.count);
    for (size_t i = 0; i < declarations.count; i++) {
        for (size_t j = 0; j < declarations.items[i].name_count; j++) {
            struct bytes text = pruner->lexemes.items[declarations.items[i].names[j]].text;
            void **first = map_slot(pruner->claims, text);
            struct claim *claim = ARENA_NEW(pruner->arena, struct claim);
            *claim = (struct claim){i, *first};
            *first = claim;
        }
        if (declarations.items[i].nameless || declarations.items[i].first == 0)
            keep(pruner, i);
    }
}

// A submission can also reach its own files by a way round, as in /proc/self/cwd/.
static bool is_own_file(const char *name, size_t size)
{
    static const char *const detours[] = {"/proc/", "/dev/", SOURCES_FOLDER};
    // With -g, one marker names the working folder, and ends in two slashes.
    bool is_folder = size >= 3 && memcmp(name + size - 3, "//\"", 3) == 0;
    for (size_t i = 0; i < COUNT_OF(detours) && !is_folder; i++)
        if (memmem(name, size, detours[i], strlen(detours[i])))
            return true;
    return *name != '/' && *name != '<';
}

// Where the student's text starts: their own line, or a header of theirs. Line markers read # LINE "FILE".
static const char *end_of_headers(struct bytes text, const char *unit, uint32_t first_own_line)
{
    bool in_unit = false;
    unsigned long number = 0;
    for (struct bytes line; bytes_next_line(&text, &line);) {
        char *name = NULL;
        unsigned long marked =
            line.size > 2 && starts_with(line.data, "# ") ? strtoul(line.data + 2, &name, 10) : 0;
        if (!name || !starts_with(name, " \"")) {
            if (in_unit && (line.size || number >= first_own_line))
                return line.data;
            number++;
            continue;
        }
        name += 2;
        number = marked;
        in_unit = starts_with(name, unit) && name[strlen(unit)] == '"';
        if (in_unit ? number > first_own_line : is_own_file(name, line.size - (size_t)(name - line.data)))
            return line.data;
    }
    return text.data;
}

static struct lexemes without_directives(struct lexemes lexemes)
{
    size_t count = 0;
    for (size_t i = 0; i < lexemes.count; i++)
        if (!lexemes.items[i].in_directive)
            lexemes.items[count++] = lexemes.items[i];
    return (struct lexemes){lexemes.items, count};
}

// Any other pragma belongs to the declaration or the loop that follows it.
static bool outlasts_declaration(struct bytes directive)
{
    static const char *const lasting[] = {"# ",
                                          "#pragma GCC diag",
                                          "#pragma GCC vis",
                                          "#pragma GCC push",
                                          "#pragma GCC pop",
                                          "#pragma GCC target",
                                          "#pragma GCC optimize",
                                          "#pragma GCC system",
                                          "#pragma nv_diag",
                                          "#pragma diag",
                                          "#pragma pack"};
    for (size_t i = 0; i < COUNT_OF(lasting); i++)
        if (starts_with(directive.data, lasting[i]))
            return true;
    return false;
}

// Leaves the newlines and the directives that later text depends on. `dropped` starts after some lexeme.
static void add_remains(struct buffer *out, struct bytes dropped)
{
    const char *end = dropped.data + dropped.size;
    for (struct bytes line; bytes_next_line(&dropped, &line);) {
        if (line.size && line.data[0] == '#' && outlasts_declaration(line))
            buffer_add(out, line.data, line.size);
        if (line.data + line.size < end)
            buffer_add_char(out, '\n');
    }
}

static const char *end_of_lexeme(struct lexemes lexemes, size_t index)
{
    return lexemes.items[index].text.data + lexemes.items[index].text.size;
}

struct bytes prune_headers(struct arena *arena, struct bytes preprocessed, const char *unit,
                           uint32_t first_own_line, bool for_host)
{
    struct pruner pruner = {.arena = arena_new()};
    const char *own = end_of_headers(preprocessed, unit, first_own_line),
               *end = preprocessed.data + preprocessed.size;
    struct bytes headers = {preprocessed.data, (size_t)(own - preprocessed.data)};
    pruner.lexemes = without_directives(lexer_scan(pruner.arena, headers, false));
    pruner.declarations = declarations_split(pruner.arena, pruner.lexemes);
    index_names(&pruner);

    const struct bytes roots[] = {
        bytes_of(implied), bytes_of(for_host ? implied_on_host : ""), {own, (size_t)(end - own)}};
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        struct lexemes lexemes = lexer_scan(pruner.arena, roots[i], false);
        want_words(&pruner, lexemes, 0, lexemes.count);
    }
    const struct declaration *declarations = pruner.declarations.items;
    size_t count = pruner.declarations.count;
    want_words(&pruner, pruner.lexemes, count ? declarations[count - 1].end : 0, pruner.lexemes.count);
    while (pruner.unvisited_count) {
        const struct declaration *next = &declarations[pruner.unvisited[--pruner.unvisited_count]];
        want_words(&pruner, pruner.lexemes, next->first, next->end);
    }

    struct buffer out = {0};
    const char *copied = preprocessed.data;
    for (size_t i = 0; i < count; i++) {
        if (pruner.kept[i])
            continue;
        const char *start = end_of_lexeme(pruner.lexemes, declarations[i].first - 1);
        buffer_add(&out, copied, (size_t)(start - copied));
        copied = end_of_lexeme(pruner.lexemes, declarations[i].end - 1);
        add_remains(&out, (struct bytes){start, (size_t)(copied - start)});
    }
    buffer_add(&out, copied, (size_t)(end - copied));
    arena_free(pruner.arena);
    return buffer_take(&out, arena);
}
