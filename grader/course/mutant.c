#include "course/mutant.h"

#include "base/text.h"
#include "cxx/file_kind.h"
#include "cxx/functions.h"
#include "cxx/syntax.h"

#include <ctype.h>

// One lexeme, as each kind of mistake sees it.
struct cursor {
    struct arena *arena;
    struct lexemes lexemes;
    size_t at;
    bool on_device;
    size_t file;
    struct mutants *mutants;
};

static void add_mutant(const struct cursor *cursor, size_t first, size_t last, const char *label,
                       const char *replacement)
{
    *ARENA_PUSH(cursor->arena, cursor->mutants->items, cursor->mutants->count) = (struct mutant){
        .label = label,
        .file = cursor->file,
        .line = cursor->lexemes.items[first].line,
        .replaced = syntax_span(cursor->lexemes, first, last),
        .replacement = replacement,
    };
}

static char *text_of(const struct cursor *cursor, size_t first, size_t last)
{
    return syntax_text(cursor->arena, cursor->lexemes, first, last);
}

static void add_swap(const struct cursor *cursor, size_t last, const char *replacement)
{
    const char *label =
        arena_printf(cursor->arena, "%s for %s", replacement, text_of(cursor, cursor->at, last));
    add_mutant(cursor, cursor->at, last, label, replacement);
}

// The ')' of the call whose name is at the cursor, or 0.
static size_t call_end(const struct cursor *cursor)
{
    if (!lexer_is(cursor->lexemes, cursor->at + 1, "("))
        return 0;
    size_t end = syntax_closing(cursor->lexemes, cursor->at + 1);
    return end < cursor->lexemes.count ? end : 0;
}

static void swap_division(const struct cursor *cursor)
{
    if (syntax_is_one_of(cursor->lexemes, cursor->at, "/ %") &&
        !lexer_is(cursor->lexemes, cursor->at - 1, "operator"))
        add_swap(cursor, cursor->at, lexer_is(cursor->lexemes, cursor->at, "/") ? "%" : "/");
}

// (n + size - 1) / size  and  (n + 255) / 256
static void round_down(const struct cursor *cursor)
{
    struct lexemes lexemes = cursor->lexemes;
    size_t close = lexer_is(lexemes, cursor->at, "(") ? syntax_closing(lexemes, cursor->at) : lexemes.count;
    if (close + 2 >= lexemes.count || !lexer_is(lexemes, close + 1, "/"))
        return;
    size_t plus = 0;
    for (size_t i = cursor->at + 2; i < close; i++) {
        if (syntax_is_one_of(lexemes, i, "( ["))
            i = syntax_closing(lexemes, i);
        else if (lexer_is(lexemes, i, "+"))
            plus = i;
    }
    bool less_one = lexer_is(lexemes, close - 2, "-") && lexer_is(lexemes, close - 1, "1");
    bool literal = plus == close - 2 && lexemes.items[close - 1].kind == LEXEME_NUMBER &&
                   lexemes.items[close + 2].kind == LEXEME_NUMBER;
    if (plus && (less_one || literal))
        add_mutant(cursor, plus, close - 1, "rounded down", "");
}

// Whether, in one direction, only what could be a template's arguments lies before the opposite bracket.
static bool brackets_template(struct lexemes lexemes, size_t at, int step, const char *opposite)
{
    for (size_t i = at + step; i < lexemes.count; i += step) {
        if (syntax_is_one_of(lexemes, i, opposite))
            return true;
        if (lexemes.items[i].kind == LEXEME_PUNCTUATION && !syntax_is_one_of(lexemes, i, ":: * & , < >"))
            return false;
    }
    return false;
}

// On the host, most comparisons belong to the program's own testing, and an overrun cannot be seen.
static void shift_bound(const struct cursor *cursor)
{
    static const char *const swaps[][2] = {{"<", "<="}, {"<=", "<"}, {">", ">="}, {">=", ">"}};
    struct lexemes lexemes = cursor->lexemes;
    if (!cursor->on_device ||
        (lexer_is(lexemes, cursor->at, "<") && brackets_template(lexemes, cursor->at, 1, "> >>")) ||
        (lexer_is(lexemes, cursor->at, ">") && brackets_template(lexemes, cursor->at, -1, "<")))
        return;
    for (size_t i = 0; i < COUNT_OF(swaps); i++)
        if (lexer_is(lexemes, cursor->at, swaps[i][0]))
            add_swap(cursor, cursor->at, swaps[i][1]);
}

static void swap_axis(const struct cursor *cursor)
{
    struct lexemes lexemes = cursor->lexemes;
    if (!syntax_is_one_of(lexemes, cursor->at, "threadIdx blockIdx blockDim gridDim") ||
        !lexer_is(lexemes, cursor->at + 1, ".") || !syntax_is_one_of(lexemes, cursor->at + 2, "x y z"))
        return;
    char axis = lexer_is(lexemes, cursor->at + 2, "x") ? 'y' : 'x';
    add_swap(cursor, cursor->at + 2,
             arena_printf(cursor->arena, "%s.%c", text_of(cursor, cursor->at, cursor->at), axis));
}

static void drop_guard(const struct cursor *cursor)
{
    size_t close = cursor->on_device && lexer_is(cursor->lexemes, cursor->at, "if") ? call_end(cursor) : 0;
    if (!close)
        return;
    size_t statement = close + 1 + lexer_is(cursor->lexemes, close + 1, "{");
    bool leaves = syntax_is_one_of(cursor->lexemes, statement, "return continue break");
    add_mutant(cursor, cursor->at, close, "no guard", leaves ? "if (false)" : "if (true)");
}

static void drop_wait(const struct cursor *cursor)
{
    static const char barriers[] = "__syncthreads __syncwarp";
    static const char waits[] = "cudaDeviceSynchronize cudaStreamSynchronize cudaEventSynchronize "
                                "cudaStreamWaitEvent";
    struct lexemes lexemes = cursor->lexemes;
    size_t first = cursor->at;
    bool is_wait = syntax_is_one_of(lexemes, first, waits);
    // Cooperative groups: group.sync() and cg::sync(group).
    if (cursor->on_device && lexer_is(lexemes, first, "sync") &&
        syntax_is_one_of(lexemes, first - 1, ". ::") && lexemes.items[first - 2].kind == LEXEME_WORD)
        first -= 2;
    else if (!is_wait && !syntax_is_one_of(lexemes, first, barriers))
        return;
    size_t close = call_end(cursor);
    if (close)
        add_mutant(cursor, first, close,
                   arena_printf(cursor->arena, "no %s", text_of(cursor, first, cursor->at)),
                   is_wait ? "cudaError_t(cudaSuccess)" : "(void)0");
}

static void make_atomic_plain(const struct cursor *cursor)
{
    static const char *const updates[][2] = {
        {"atomicAdd", "old + given"},
        {"atomicSub", "old - given"},
        {"atomicAnd", "old & given"},
        {"atomicOr", "old | given"},
        {"atomicXor", "old ^ given"},
        {"atomicExch", "given"},
        {"atomicMin", "given < old ? given : old"},
        {"atomicMax", "given > old ? given : old"},
        {"atomicInc", "old >= given ? 0 : old + 1"},
    };
    for (size_t i = 0; i < COUNT_OF(updates); i++)
        if (lexer_is(cursor->lexemes, cursor->at, updates[i][0]) && call_end(cursor))
            add_mutant(cursor, cursor->at, cursor->at, arena_printf(cursor->arena, "plain %s", updates[i][0]),
                       arena_printf(cursor->arena,
                                    "[](auto *at, auto given) { auto old = *at; *at = %s; return old; }",
                                    updates[i][1]));
}

static void shift_launch(const struct cursor *cursor)
{
    static const char *const units[] = {"block", "thread"};
    if (!lexer_is(cursor->lexemes, cursor->at, "<<<"))
        return;
    size_t first = cursor->at + 1;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        size_t end = syntax_item_end(cursor->lexemes, first);
        if (end == first || end == cursor->lexemes.count)
            return;
        // The lambda takes a number as well as a dim3.
        for (int more = 0; more < 2; more++)
            add_mutant(cursor, first, end - 1,
                       arena_printf(cursor->arena, "one %s %s", units[i], more ? "more" : "fewer"),
                       arena_printf(cursor->arena, "[](dim3 size) { size.x %s 1; return size; }(%s)",
                                    more ? "+=" : "-=", text_of(cursor, first, end - 1)));
        first = end + 1;
    }
}

static void (*const mistakes[])(const struct cursor *) = {
    swap_division, round_down, shift_bound, swap_axis, drop_guard, drop_wait, make_atomic_plain, shift_launch,
};

static struct bytes trimmed(struct bytes text)
{
    while (text.size && isspace((unsigned char)*text.data))
        text = (struct bytes){text.data + 1, text.size - 1};
    while (text.size && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    return text;
}

static const char *reason_in(struct arena *arena, struct bytes comment, const char *label)
{
    const char *mark = arena_printf(arena, MUTANT_MARK "%s):", label);
    const char *found = memmem(comment.data, comment.size, mark, strlen(mark));
    if (!found)
        return NULL;
    found += strlen(mark);
    const char *end = comment.data + comment.size - (comment.data[1] == '*' ? 2 : 0);
    struct bytes reason = trimmed((struct bytes){found, end > found ? (size_t)(end - found) : 0});
    return reason.size ? arena_strndup(arena, reason.data, reason.size) : NULL;
}

// A comment speaks of the line that it follows code on, or else of the next line of code.
static uint32_t subject_line(struct lexemes commented, size_t comment)
{
    uint32_t line = commented.items[comment].line;
    if (comment > 0 && commented.items[comment - 1].line == line)
        return line;
    while (comment < commented.count && commented.items[comment].kind == LEXEME_COMMENT)
        comment++;
    return comment < commented.count ? commented.items[comment].line : 0;
}

static void read_marks(struct arena *arena, struct bytes source, size_t file, struct mutants *mutants)
{
    struct lexemes commented = lexer_scan(arena, source, true);
    for (size_t i = 0; i < commented.count; i++) {
        if (commented.items[i].kind != LEXEME_COMMENT)
            continue;
        uint32_t line = subject_line(commented, i);
        for (size_t m = 0; m < mutants->count; m++) {
            struct mutant *mutant = &mutants->items[m];
            if (mutant->file == file && mutant->line == line && !mutant->harmless)
                mutant->harmless = reason_in(arena, commented.items[i].text, mutant->label);
            if (mutant->file == file && mutant->line == line && !mutant->harmless && mutant->group)
                mutant->harmless = reason_in(arena, commented.items[i].text, mutant->group);
        }
    }
}

static void find_in_file(struct arena *arena, size_t file, bool in_main, struct mutants *mutants)
{
    struct bytes source = mutants->original.files[file].content;
    struct function_definitions functions = functions_find(arena, source);
    struct cursor cursor = {arena, functions.lexemes, .file = file, .mutants = mutants};
    bool in_define = false;
    for (cursor.at = 0; cursor.at < cursor.lexemes.count; cursor.at++) {
        const struct lexeme *lexeme = &cursor.lexemes.items[cursor.at];
        if (lexeme->starts_directive)
            in_define = lexer_is(cursor.lexemes, cursor.at + 1, "define");
        bool spared = lexeme->in_directive && !in_define;
        cursor.on_device = false;
        for (size_t i = 0; i < functions.count && functions.items[i].open < cursor.at; i++) {
            bool inside = cursor.at < functions.items[i].close;
            cursor.on_device |= inside && functions.items[i].on_device;
            spared |= inside && !in_main && strcmp(functions.items[i].name, "main") == 0;
        }
        for (size_t i = 0; !spared && i < COUNT_OF(mistakes); i++)
            mistakes[i](&cursor);
    }
}

struct mutants mutants_of_solution(struct arena *arena, const struct submission *solution,
                                   struct strings spared)
{
    struct mutants mutants = {.original = *solution};
    mutants.original.files = NULL;
    mutants.original.file_count = 0;
    for (size_t i = 0; i < solution->file_count; i++)
        if (i == 0 || !strings_contain(spared, solution->files[i].name))
            *ARENA_PUSH(arena, mutants.original.files, mutants.original.file_count) =
                (struct source_file){solution->files[i].name, text_decode(arena, solution->files[i].content)};
    return mutants;
}

void mutants_add_mistakes(struct arena *arena, bool in_main, struct mutants *mutants)
{
    for (size_t i = 0; i < mutants->original.file_count; i++)
        if (i == 0 || file_is_source(source_path(mutants->original.files[i].name)))
            find_in_file(arena, i, in_main, mutants);
}

void mutants_read_marks(struct arena *arena, struct mutants *mutants)
{
    for (size_t i = 0; i < mutants->original.file_count; i++)
        read_marks(arena, mutants->original.files[i].content, i, mutants);
}

struct submission mutant_plant(struct arena *arena, const struct mutants *mutants,
                               const struct mutant *mutant)
{
    struct submission planted = mutants->original;
    planted.files = memcpy(ARENA_ARRAY(arena, struct source_file, planted.file_count), planted.files,
                           planted.file_count * sizeof *planted.files);
    if (!mutant->replacement)
        return planted;
    struct bytes source = planted.files[mutant->file].content;
    size_t start = (size_t)(mutant->replaced.data - source.data), end = start + mutant->replaced.size;
    struct buffer text = {0};
    buffer_add(&text, source.data, start);
    buffer_add_string(&text, mutant->replacement);
    buffer_add(&text, source.data + end, source.size - end);
    planted.files[mutant->file].content = buffer_take(&text, arena);
    return planted;
}

struct bytes mutant_original_line(const struct mutants *mutants, const struct mutant *mutant)
{
    struct bytes rest = mutants->original.files[mutant->file].content, line = {0};
    for (uint32_t number = 0; number < mutant->line; number++)
        bytes_next_line(&rest, &line);
    return trimmed(line);
}
