#include "cxx/functions.h"

#include "base/text.h"

// The index of the bracket that closes the one at `at`, or the count.
static size_t closing(struct lexemes lexemes, size_t at, const char *open, const char *close)
{
    for (size_t depth = 0; at < lexemes.count; at++) {
        if (lexemes.items[at].in_directive)
            continue;
        depth += lexer_is(lexemes, at, open);
        if (lexer_is(lexemes, at, close) && --depth == 0)
            break;
    }
    return at;
}

// A parameter's name is its last word outside brackets and before any default.
static struct strings parameter_names(struct arena *arena, struct lexemes lexemes, size_t open, size_t close)
{
    struct strings names = {0};
    struct bytes name = {0};
    long depth = 0;
    bool in_default = false;
    for (size_t at = open + 1; at <= close; at++) {
        struct bytes text = lexemes.items[at].text;
        if (at == close || (depth <= 0 && lexer_is(lexemes, at, ","))) {
            strings_add(arena, &names, arena_strndup(arena, name.data, name.size));
            in_default = false;
        } else if (lexemes.items[at].kind == LEXEME_WORD) {
            name = depth <= 0 && !in_default ? text : name;
        } else if (lexemes.items[at].kind == LEXEME_PUNCTUATION) {
            in_default |= lexer_is(lexemes, at, "=");
            if (*text.data == '[' || (*text.data == '<' && !in_default))
                depth += (long)text.size;
            else if (*text.data == ']' || (*text.data == '>' && !in_default))
                depth -= (long)text.size;
        }
    }
    return names;
}

// Skips what may stand between a function's parameters and its body: const, noexcept, -> int.
static size_t after_qualifiers(struct lexemes lexemes, size_t at)
{
    bool has_arrow = false;
    for (; at < lexemes.count && !lexer_is(lexemes, at, "{") && !lexer_is(lexemes, at, "(") &&
           !lexer_is(lexemes, at, ";");
         at++) {
        has_arrow |= lexer_is(lexemes, at, "->");
        if (!has_arrow && lexemes.items[at].kind != LEXEME_WORD && !lexemes.items[at].in_directive)
            break;
    }
    return at;
}

// definition = word "(" ... ")" qualifiers "{" ... "}"
struct function_definitions functions_find(struct arena *arena, struct bytes source)
{
    struct function_definitions found = {0};
    struct lexemes lexemes = lexer_scan(arena, source, false);
    bool is_kernel = false;
    for (size_t at = 0; at < lexemes.count; at++) {
        const struct lexeme *word = &lexemes.items[at];
        is_kernel = lexer_is(lexemes, at, "__global__") || (is_kernel && !lexer_is(lexemes, at, ";"));
        if (word->in_directive || word->kind != LEXEME_WORD || !lexer_is(lexemes, at + 1, "("))
            continue;
        size_t open = at + 1, close = closing(lexemes, open, "(", ")"),
               body = after_qualifiers(lexemes, close + 1);
        at = close;
        if (!lexer_is(lexemes, body, "{"))
            continue;
        at = closing(lexemes, body, "{", "}");
        *ARENA_PUSH(arena, found.items, found.count) = (struct function_definition){
            .name = arena_strndup(arena, word->text.data, word->text.size),
            .is_kernel = is_kernel,
            .parameters = parameter_names(arena, lexemes, open, close),
            .body = {lexemes.items + body, at - body + (at < lexemes.count)},
        };
        is_kernel = false;
    }
    return found;
}

bool function_is_named(const struct function_definition *function, const char *name)
{
    if (strcmp(name, "*") == 0)
        return function->is_kernel;
    const char *end = name + strcspn(name, "<"), *start = end;
    while (start > name && start[-1] != ':')
        start--;
    return bytes_equal(bytes_of(function->name), (struct bytes){start, (size_t)(end - start)});
}

struct strings functions_parameters(struct arena *arena, const struct source_file *files, size_t count,
                                    const char *kernel)
{
    for (size_t i = 0; i < count; i++) {
        struct function_definitions functions = functions_find(arena, text_decode(arena, files[i].content));
        for (size_t k = 0; k < functions.count; k++)
            if (functions.items[k].is_kernel && function_is_named(&functions.items[k], kernel))
                return functions.items[k].parameters;
    }
    return (struct strings){0};
}
