#include "course/cut.h"

#include "base/text.h"
#include "course/mutant.h"
#include "cxx/functions.h"
#include "cxx/syntax.h"

#include <ctype.h>
#include <strings.h>

enum mark {
    MARK_NONE,
    MARK_BEGIN,
    MARK_END,
    MARK_STARTER,
    MARK_HARMLESS,
};

// In any letter case. A space also stands for '-' and '_'.
static const struct {
    const char *words;
    enum mark mark;
} spellings[] = {
    {"begin solution", MARK_BEGIN}, {"solution begin", MARK_BEGIN}, {"start solution", MARK_BEGIN},
    {"solution start", MARK_BEGIN}, {"end solution", MARK_END},     {"solution end", MARK_END},
    {"starter:", MARK_STARTER},     {MUTANT_MARK, MARK_HARMLESS},
};

static const char *after_words(const char *text, const char *words)
{
    for (; *words; words++, text++)
        if (tolower((unsigned char)*text) != *words && !(*words == ' ' && (*text == '-' || *text == '_')))
            return NULL;
    return isalpha((unsigned char)words[-1]) && isalnum((unsigned char)*text) ? NULL : text;
}

// `rest` is what follows the mark's words.
static enum mark read_mark(struct arena *arena, const struct lexeme *lexeme, const char **rest)
{
    if (lexeme->kind != LEXEME_COMMENT)
        return MARK_NONE;
    char *text = arena_strndup(arena, lexeme->text.data, lexeme->text.size);
    if (text[1] == '*' && ends_with(text + 2, "*/"))
        text[strlen(text) - 2] = '\0';
    text += strspn(text, "/*#@=-<>[ \t");
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if ((*rest = after_words(text, spellings[i].words)))
            return spellings[i].mark;
    return MARK_NONE;
}

bool cut_has_marks(struct arena *arena, struct bytes source)
{
    if (!memchr(source.data, '/', source.size))
        return false;
    struct lexemes lexemes = lexer_scan(arena, text_decode(arena, source), true);
    const char *rest;
    for (size_t i = 0; i < lexemes.count; i++) {
        enum mark mark = read_mark(arena, &lexemes.items[i], &rest);
        if (mark == MARK_BEGIN || mark == MARK_END)
            return true;
    }
    return false;
}

static const char *end_of(const struct lexeme *lexeme)
{
    return lexeme->text.data + lexeme->text.size;
}

// The blanks that start the line which `at` is on.
static struct bytes indentation(struct bytes source, const char *at)
{
    while (at > source.data && at[-1] != '\n')
        at--;
    return (struct bytes){at, strspn(at, " \t")};
}

static void add_todo(struct buffer *out, const char *task, bool to_line_end)
{
    task = *task == ':' ? task + 1 + strspn(task + 1, " \t") : "";
    int size = (int)strlen(task);
    while (size && isspace((unsigned char)task[size - 1]))
        size--;
    buffer_printf(out, "%s TODO: %.*s%s", to_line_end ? "//" : "/*", size ? size : -1,
                  size ? task : "your code goes here.", to_line_end ? "" : " */");
}

// Drops a comment, and its line if it has that to itself. Returns where the source goes on.
static const char *drop_comment(struct buffer *out, const struct lexeme *comment)
{
    size_t size = out->size;
    while (size && (out->data[size - 1] == ' ' || out->data[size - 1] == '\t'))
        size--;
    buffer_resize(out, size);
    return end_of(comment) + ((size == 0 || out->data[size - 1] == '\n') && *end_of(comment) == '\n');
}

static bool cut_into(struct arena *arena, const char *name, struct bytes source, struct buffer *out,
                     struct error *error)
{
    struct lexemes lexemes = lexer_scan(arena, source, true);
    const struct lexeme *begin = NULL;
    const char *copied = source.data, *rest;
    for (size_t i = 0; i < lexemes.count; i++) {
        const struct lexeme *lexeme = &lexemes.items[i];
        enum mark mark = read_mark(arena, lexeme, &rest);
        if (mark == MARK_BEGIN && begin)
            break;
        if (mark == MARK_END && !begin)
            return error_usage(error, "%s:%u: END SOLUTION has no BEGIN SOLUTION before it", name,
                               lexeme->line);
        if (!begin && (mark == MARK_BEGIN || mark == MARK_HARMLESS))
            buffer_add(out, copied, (size_t)(lexeme->text.data - copied));
        if (mark == MARK_BEGIN) {
            begin = lexeme;
            add_todo(out, rest, lexeme->text.data[1] == '/');
        } else if (mark == MARK_STARTER && begin) {
            struct bytes blanks = indentation(source, lexeme->text.data);
            buffer_printf(out, "\n%.*s%s", (int)blanks.size, blanks.data, rest + (*rest == ' '));
        } else if (mark == MARK_END) {
            // Code after the closing mark must not end up inside a // comment.
            if (begin->text.data[1] == '/' && *end_of(lexeme) != '\n')
                buffer_add_char(out, '\n');
            begin = NULL;
            copied = end_of(lexeme);
        } else if (mark == MARK_HARMLESS && !begin) {
            copied = drop_comment(out, lexeme);
        }
    }
    if (begin)
        return error_usage(error, "%s:%u: BEGIN SOLUTION has no END SOLUTION of its own", name, begin->line);
    buffer_add(out, copied, (size_t)(source.data + source.size - copied));
    return true;
}

bool cut_marked(struct arena *arena, const struct source_file *solution, struct bytes *starter,
                struct error *error)
{
    struct bytes decoded = text_decode(arena, solution->content);
    struct buffer out = {0};
    bool cut = cut_into(arena, solution->name, arena_bytes(arena, decoded.data, decoded.size), &out, error);
    *starter = buffer_take(&out, arena);
    return cut;
}

struct bytes cut_marks_only(struct arena *arena, struct bytes solution)
{
    solution = text_decode(arena, solution);
    struct lexemes lexemes = lexer_scan(arena, solution, true);
    struct buffer out = {0};
    const char *copied = solution.data, *rest;
    for (size_t i = 0; i < lexemes.count; i++) {
        if (read_mark(arena, &lexemes.items[i], &rest) == MARK_NONE)
            continue;
        buffer_add(&out, copied, (size_t)(lexemes.items[i].text.data - copied));
        copied = drop_comment(&out, &lexemes.items[i]);
    }
    buffer_add(&out, copied, (size_t)(solution.data + solution.size - copied));
    return buffer_take(&out, arena);
}

struct bytes cut_bodies(struct arena *arena, struct bytes solution, bool only_kernels, size_t *emptied)
{
    struct function_definitions functions = functions_find(arena, solution);
    struct lexemes lexemes = functions.lexemes;
    struct buffer out = {0};
    const char *copied = solution.data;
    for (size_t i = 0; i < functions.count; i++) {
        const struct function_definition *function = &functions.items[i];
        if ((only_kernels ? !function->is_kernel : strcmp(function->name, "main") == 0) ||
            function->close >= lexemes.count || lexemes.items[function->open].text.data < copied)
            continue;
        buffer_add(&out, copied, (size_t)(end_of(&lexemes.items[function->open]) - copied));
        buffer_add_string(&out, "\n    // TODO: your code goes here.\n");
        copied = lexemes.items[function->close].text.data;
        ++*emptied;
    }
    buffer_add(&out, copied, (size_t)(solution.data + solution.size - copied));
    return buffer_take(&out, arena);
}

bool cut_host_mentions(struct arena *arena, struct bytes solution, const char *words)
{
    solution = text_decode(arena, solution);
    struct function_definitions functions = functions_find(arena, solution);
    struct lexemes commented = lexer_scan(arena, solution, true);
    bool is_marked = false;
    const char *rest;
    for (size_t i = 0, uncommented = 0; i < commented.count; i++) {
        enum mark mark = read_mark(arena, &commented.items[i], &rest);
        is_marked = mark == MARK_BEGIN || (is_marked && mark != MARK_END);
        bool counts = is_marked && syntax_is_one_of(commented, i, words);
        for (size_t k = 0; counts && k < functions.count; k++)
            counts = !functions.items[k].on_device || uncommented < functions.items[k].open ||
                     uncommented > functions.items[k].close;
        if (counts)
            return true;
        uncommented += commented.items[i].kind != LEXEME_COMMENT;
    }
    return false;
}
