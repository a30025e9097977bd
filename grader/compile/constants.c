// Rewrites the value of a named constant, so that a lab's 8192 can be graded as 64.

#include "base/buffer.h"
#include "compile/sources.h"
#include "cxx/file_kind.h"
#include "cxx/syntax.h"

// Only the best form that the sources have is rewritten: a local `int N` may shadow a `const int N`.
enum constant_form {
    FORM_NONE,
    FORM_VARIABLE,
    FORM_CONSTANT,
    FORM_MACRO,
};

// The value is the source from `start` to `end`.
struct definition_site {
    enum constant_form form;
    const char *start, *end;
};

static const char *end_of(const struct lexeme *lexeme)
{
    return lexeme->text.data + lexeme->text.size;
}

static struct definition_site macro_at(struct lexemes lexemes, size_t name)
{
    const char *start = end_of(&lexemes.items[name]);
    if (name < 2 || !lexer_is(lexemes, name - 1, "define") || !lexemes.items[name - 2].starts_directive ||
        *start == '(')
        return (struct definition_site){0};
    size_t last = name;
    while (last + 1 < lexemes.count && lexemes.items[last + 1].in_directive &&
           !lexemes.items[last + 1].starts_directive)
        last++;
    return (struct definition_site){FORM_MACRO, start, end_of(&lexemes.items[last])};
}

// What the statement that leads up to `name` declares.
static enum constant_form declared_form(struct lexemes lexemes, size_t name)
{
    enum constant_form form = FORM_VARIABLE;
    size_t first = name;
    for (int depth = 0; first > 0 && !lexemes.items[first - 1].in_directive &&
                        !syntax_is_one_of(lexemes, first - 1, "; { }");) {
        first--;
        depth += syntax_is_one_of(lexemes, first, ")") - syntax_is_one_of(lexemes, first, "(");
        if (depth < 0 || lexer_is(lexemes, first, "template"))
            return FORM_NONE; // a parameter's default, or a loop's counter
        if (lexer_is(lexemes, first, "const") || lexer_is(lexemes, first, "constexpr"))
            form = FORM_CONSTANT;
    }
    for (size_t back = 2; back <= 5 && back <= first && lexer_is(lexemes, first - 1, "{"); back++)
        if (lexer_is(lexemes, first - back, "enum"))
            return FORM_CONSTANT;
    if (syntax_is_one_of(lexemes, first, "else return do case if while for default"))
        return FORM_NONE;
    bool starts_with_type =
        first < name && lexemes.items[first].kind == LEXEME_WORD &&
        (lexemes.items[first + 1].kind == LEXEME_WORD || lexer_is(lexemes, first + 1, "::"));
    bool follows_type = first < name && (lexemes.items[name - 1].kind == LEXEME_WORD ||
                                         syntax_is_one_of(lexemes, name - 1, ","));
    return starts_with_type && follows_type ? form : FORM_NONE;
}

static struct definition_site declaration_at(struct lexemes lexemes, size_t name)
{
    if (name + 2 >= lexemes.count || !syntax_is_one_of(lexemes, name + 1, "= {"))
        return (struct definition_site){0};
    bool braced = lexer_is(lexemes, name + 1, "{");
    size_t end = braced ? syntax_closing(lexemes, name + 1) : syntax_item_end(lexemes, name + 2);
    if (end == lexemes.count ||
        (braced && (lexer_is(lexemes, name - 1, "struct") || lexer_is(lexemes, name - 1, "class"))))
        return (struct definition_site){0};
    return (struct definition_site){declared_form(lexemes, name), end_of(&lexemes.items[name + 1]),
                                    end_of(&lexemes.items[end - 1])};
}

static struct definition_site site_at(struct lexemes lexemes, size_t index, const char *name)
{
    if (!lexer_is(lexemes, index, name))
        return (struct definition_site){0};
    return lexemes.items[index].in_directive ? macro_at(lexemes, index) : declaration_at(lexemes, index);
}

static struct bytes rewrite(struct arena *arena, struct bytes source, struct lexemes lexemes,
                            enum constant_form form, struct definition constant)
{
    struct buffer text = {0};
    const char *copied = source.data;
    for (size_t i = 0; i < lexemes.count; i++) {
        if (lexemes.items[i].text.data < copied)
            continue;
        struct definition_site site = site_at(lexemes, i, constant.name);
        if (site.form != form)
            continue;
        buffer_add(&text, copied, (size_t)(site.start - copied));
        buffer_printf(&text, " %s", constant.value);
        for (copied = site.start; copied < site.end; copied++)
            buffer_add_string(&text, *copied == '\n' ? "\n" : "");
    }
    buffer_add(&text, copied, (size_t)(source.data + source.size - copied));
    return buffer_take(&text, arena);
}

// Each definition is looked at with its whole statement, so a hostile source gets only so many.
static struct lexemes scan(struct arena *arena, struct source_file file, const char *name)
{
    enum {
        MOST_DEFINITIONS = 64
    };
    if (memchr(file.content.data, '\0', file.content.size) || file_is_build_script(file.name))
        return (struct lexemes){0};
    struct lexemes lexemes = lexer_scan(arena, file.content, false);
    for (size_t i = 0, found = 0; i + 1 < lexemes.count; i++)
        if (lexer_is(lexemes, i, name) && syntax_is_one_of(lexemes, i + 1, "= {") &&
            ++found > MOST_DEFINITIONS)
            lexemes.count = i;
    return lexemes;
}

bool constant_rewrite(struct arena *arena, struct source_file *files, size_t count,
                      struct definition constant)
{
    enum constant_form best = FORM_NONE;
    for (size_t file = 0; file < count; file++) {
        struct arena *scratch = arena_new();
        struct lexemes lexemes = scan(scratch, files[file], constant.name);
        for (size_t i = 0; i < lexemes.count; i++) {
            enum constant_form form = site_at(lexemes, i, constant.name).form;
            best = form > best ? form : best;
        }
        arena_free(scratch);
    }
    for (size_t file = 0; best != FORM_NONE && file < count; file++) {
        struct arena *scratch = arena_new();
        struct bytes source = files[file].content;
        files[file].content =
            rewrite(arena, source, scan(scratch, files[file], constant.name), best, constant);
        arena_free(scratch);
    }
    return best != FORM_NONE;
}
