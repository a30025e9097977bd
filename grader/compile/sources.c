#include "compile/sources.h"

#include "base/file.h"
#include "base/text.h"
#include "cxx/lexer.h"

static bool is_unit_name(const char *name)
{
    static const char *const endings[] = {".cu", ".cpp", ".cc", ".cxx", ".c"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(name, endings[i]))
            return true;
    return false;
}

const char *sources_safe_name(struct arena *arena, const char *name)
{
    static const char safe[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-/";
    struct buffer spelled = {0};
    for (const char *at = name; *at; at++)
        if (strchr(safe, *at) && (at > name || *at != '-'))
            buffer_add_char(&spelled, *at);
        else
            buffer_printf(&spelled, "_%02x", (unsigned char)*at);
    // Escapes triple the length, and nvcc adds endings of its own.
    enum {
        LONGEST = 160,
        KEPT = 100
    };
    const char *whole = buffer_take(&spelled, arena).data;
    if (strlen(path_name(whole)) > LONGEST)
        whole = arena_printf(arena, "%.*s%s", (int)(path_name(whole) - whole), whole,
                             whole + strlen(whole) - KEPT);
    whole = *whole == '-' ? arena_printf(arena, "_%s", whole) : whole;
    return is_unit_name(whole) ? whole : arena_printf(arena, "%s.cu", whole);
}

// In GBK, Big5 and Shift JIS a character can end in the byte of a backslash. At the end of a comment, that
// would turn the next line into comment too.
static void unjoin_comments(char *text, size_t size)
{
    for (struct bytes rest = {text, size}, line; bytes_next_line(&rest, &line);) {
        char *end = text + (line.data - text) + line.size;
        while (end > line.data && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        if (end - line.data >= 4 && end[-1] == '\\' && (end[-2] & 0x80) &&
            memmem(line.data, line.size, "//", 2))
            end[-1] = '?';
    }
}

static struct bytes tidy(struct arena *arena, struct bytes saved)
{
    struct bytes decoded = text_decode(arena, saved);
    // DOS ended files with Ctrl-Z.
    size_t size = decoded.size - (decoded.size && decoded.data[decoded.size - 1] == 0x1a);
    char *text = arena_strndup(arena, decoded.data, size);
    if (!text_is_utf8(decoded))
        unjoin_comments(text, size);
    struct arena *scratch = arena_new();
    struct lexemes lexemes = lexer_scan(scratch, (struct bytes){text, size}, false);
    struct bytes header;
    for (size_t i = 0; i < lexemes.count; i++)
        if (lexer_include(lexemes, i, &header))
            for (char *at = text + (header.data - text); at < header.data + header.size; at++)
                *at = *at == '\\' ? '/' : *at;
    arena_free(scratch);
    return (struct bytes){text, size};
}

static void put(struct arena *arena, struct sources *sources, const char *name, struct bytes saved)
{
    struct source_file file = {name, tidy(arena, saved)};
    for (size_t i = 0; i < sources->count; i++)
        if (strcmp(sources->files[i].name, name) == 0) {
            sources->files[i] = file;
            return;
        }
    *ARENA_PUSH(arena, sources->files, sources->count) = file;
}

static void note_directives(struct arena *arena, struct sources *sources, struct source_file file,
                            struct strings *included_files)
{
    struct arena *scratch = arena_new();
    struct lexemes lexemes = lexer_scan(scratch, file.content, false);
    for (size_t i = 0; i + 1 < lexemes.count; i++) {
        struct bytes header;
        if (lexer_include(lexemes, i, &header)) {
            const char *name = arena_strndup(arena, header.data, header.size);
            const char *path = path_inside(arena, path_join(scratch, path_folder(scratch, file.name), name));
            strings_add(arena, &sources->included, name);
            if (path && strcmp(path, file.name) != 0)
                strings_add(arena, included_files, path);
        }
        bool is_directive = lexemes.items[i].starts_directive;
        sources->moves_lines |=
            is_directive && (lexer_is(lexemes, i + 1, "line") || lexemes.items[i + 1].kind == LEXEME_NUMBER);
    }
    arena_free(scratch);
}

// The instructor's files go beside the student's first.
static const char *beside_first(struct arena *arena, const struct submission *submission, const char *name)
{
    const char *first = submission->files[0].name;
    return arena_printf(arena, "%.*s%s", (int)(path_name(first) - first), first, name);
}

void sources_prepare(struct arena *arena, const struct compile_request *request, struct sources *sources)
{
    const struct submission *submission = request->submission;
    *sources = (struct sources){.refusal = submission->refusal};
    if (sources->refusal)
        return;
    for (size_t i = 0; i < submission->file_count; i++)
        put(arena, sources, submission->files[i].name, submission->files[i].content);
    for (size_t i = 0; i < request->provided_count; i++)
        put(arena, sources, beside_first(arena, submission, request->provided[i].name),
            request->provided[i].content);
    if (request->harness) {
        const char *stem = path_stem(arena, sources_safe_name(arena, request->harness->name));
        sources->harness =
            beside_first(arena, submission, arena_printf(arena, "%s" SOURCES_HARNESS_ENDING, stem));
        put(arena, sources, sources->harness, request->harness->content);
    }
    for (size_t i = 0; i < request->constant_count && !sources->refusal; i++)
        if (!constant_rewrite(arena, sources->files, sources->count, request->constants[i]))
            sources->refusal =
                arena_printf(arena,
                             "This exercise is graded with another value of %s, but the source no "
                             "longer defines it. Keep its definition as the starter has it.",
                             request->constants[i].name);
    struct strings included_files = {0};
    for (size_t i = 0; i < sources->count; i++)
        note_directives(arena, sources, sources->files[i], &included_files);
    for (size_t i = 0; i < sources->count; i++) {
        const char *name = sources->files[i].name;
        bool is_harness = sources->harness && strcmp(name, sources->harness) == 0;
        if ((i == 0 || is_unit_name(name)) && !is_harness && !strings_contain(included_files, name))
            strings_add(arena, &sources->units, sources_safe_name(arena, name));
    }
    if (sources->units.count == 0)
        strings_add(arena, &sources->units, sources_safe_name(arena, sources->files[0].name));
}

static bool tests_macro(struct lexemes lexemes, struct bytes name)
{
    for (size_t i = 2; i < lexemes.count; i++)
        if (lexemes.items[i].in_directive && bytes_equal(lexemes.items[i].text, name) &&
            (lexer_is(lexemes, i - 1, "ifdef") || lexer_is(lexemes, i - 1, "ifndef") ||
             lexer_is(lexemes, i - 1, "defined") || lexer_is(lexemes, i - 2, "defined")))
            return true;
    return false;
}

// An empty macro is an include guard or a switch, and one that the file first tests for may be the system's.
static void add_undefs(struct buffer *text, struct bytes source, struct lexemes harness)
{
    struct arena *scratch = arena_new();
    struct lexemes lexemes = lexer_scan(scratch, source, false);
    for (size_t i = 0; i + 3 < lexemes.count; i++) {
        const struct lexeme *name = &lexemes.items[i + 2], *body = &lexemes.items[i + 3];
        if (!lexemes.items[i].starts_directive || !lexer_is(lexemes, i + 1, "define") ||
            name->kind != LEXEME_WORD)
            continue;
        bool is_empty = !body->in_directive || body->starts_directive;
        bool is_fallback = i >= 2 && lexer_is(lexemes, i - 2, "ifndef") && name->text.data[0] == '_';
        if (!is_empty && !is_fallback && !tests_macro(harness, name->text))
            buffer_printf(text, "#undef %.*s\n", (int)name->text.size, name->text.data);
    }
    arena_free(scratch);
}

struct bytes sources_with_harness(struct arena *arena, const struct sources *sources, bool keep_macros)
{
    struct buffer text = {0};
    buffer_add(&text, sources->files[0].content.data, sources->files[0].content.size);
    buffer_add_string(&text, "\n\n#undef main\n");
    size_t harness = 0;
    while (strcmp(sources->files[harness].name, sources->harness) != 0)
        harness++;
    struct lexemes lexemes = lexer_scan(arena, sources->files[harness].content, false);
    if (!keep_macros)
        add_undefs(&text, sources->files[0].content, lexemes);
    buffer_printf(&text, "#include \"%s\"\n", path_name(sources->harness));
    return buffer_take(&text, arena);
}
