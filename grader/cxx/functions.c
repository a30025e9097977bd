#include "cxx/functions.h"

#include "base/text.h"
#include "cxx/syntax.h"

// Words whose parentheses hold no parameters.
static const char attributes[] =
    "__launch_bounds__ __attribute__ __maxnreg__ __cluster_dims__ __align__ alignas noexcept decltype";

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

// Skips what may stand between a function's parameters and its body: const, -> int, or : size(n).
static size_t after_qualifiers(struct lexemes lexemes, size_t at)
{
    bool has_arrow = false, initialises = false;
    for (; at < lexemes.count && !syntax_is_one_of(lexemes, at, "; __global__ __device__"); at++) {
        has_arrow |= lexer_is(lexemes, at, "->");
        initialises |= lexer_is(lexemes, at, ":") && syntax_is_one_of(lexemes, at - 1, ") noexcept");
        if (lexemes.items[at].in_directive || lexemes.items[at].kind == LEXEME_WORD)
            continue;
        bool opens = syntax_is_one_of(lexemes, at, "( {");
        if (opens &&
            (initialises ? !syntax_is_one_of(lexemes, at - 1, ") }")
                         : lexer_is(lexemes, at, "(") && syntax_is_one_of(lexemes, at - 1, attributes)))
            at = syntax_closing(lexemes, at);
        else if (opens || !(has_arrow || initialises))
            break;
    }
    return at < lexemes.count ? at : lexemes.count;
}

// The word before the parameters, or before a specialisation's <...>.
static const char *name_before(struct arena *arena, struct lexemes lexemes, size_t open)
{
    size_t at = open - 1;
    if (lexer_is(lexemes, at, ">")) {
        while (at > 0 && !syntax_is_one_of(lexemes, at, "< ; } operator"))
            at--;
        at = lexer_is(lexemes, at, "<") ? at - 1 : open;
    }
    bool is_name = at < lexemes.count && lexemes.items[at].kind == LEXEME_WORD &&
                   !syntax_is_one_of(lexemes, at, "__device__ __host__");
    return is_name ? syntax_text(arena, lexemes, at, at) : "";
}

// definition = ... "(" parameters ")" qualifiers "{" ... "}"
struct function_definitions functions_find(struct arena *arena, struct bytes source)
{
    struct lexemes lexemes = lexer_scan(arena, source, false);
    struct function_definitions found = {.lexemes = lexemes};
    struct function_definition next = {0};
    size_t host_body_end = 0;
    for (size_t at = 0; at < lexemes.count; at++) {
        if (lexemes.items[at].in_directive)
            continue;
        if (lexer_is(lexemes, at, ";"))
            next = (struct function_definition){0};
        next.is_kernel |= lexer_is(lexemes, at, "__global__");
        next.on_device |= next.is_kernel || lexer_is(lexemes, at, "__device__");
        if (!lexer_is(lexemes, at, "(") || (at < host_body_end && !next.on_device))
            continue;
        next.parameters_open = at;
        at = syntax_closing(lexemes, at);
        if (syntax_is_one_of(lexemes, next.parameters_open - 1, attributes))
            continue;
        next.open = after_qualifiers(lexemes, at + 1);
        if (!lexer_is(lexemes, next.open, "{")) {
            at = next.open - 1;
            continue;
        }
        size_t close = syntax_closing(lexemes, next.open);
        next.close = close < lexemes.count ? close : lexemes.count - 1;
        next.name = name_before(arena, lexemes, next.parameters_open);
        next.parameters = parameter_names(arena, lexemes, next.parameters_open, at);
        next.body = (struct lexemes){lexemes.items + next.open, next.close - next.open + 1};
        *ARENA_PUSH(arena, found.items, found.count) = next;
        host_body_end = next.on_device ? host_body_end : next.close;
        at = next.on_device ? next.close : next.open;
        next = (struct function_definition){0};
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

bool functions_have_main(struct arena *arena, const struct source_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct function_definitions functions = functions_find(arena, text_decode(arena, files[i].content));
        for (size_t k = 0; k < functions.count; k++)
            if (strcmp(functions.items[k].name, "main") == 0)
                return true;
    }
    return false;
}
