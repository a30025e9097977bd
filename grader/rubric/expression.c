#include "rubric/expression.h"

#include "base/text.h"
#include "rubric/term.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum level {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_COMPARISON,
    LEVEL_BIT_OR,
    LEVEL_BIT_XOR,
    LEVEL_BIT_AND,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_UNARY,
};

// A spelling comes before any that it starts with.
static const struct infix {
    const char *spelling;
    enum level level;
    enum term_kind operation;
} infixes[] = {
    {"||", LEVEL_OR, TERM_OR},
    {"or", LEVEL_OR, TERM_OR},
    {"&&", LEVEL_AND, TERM_AND},
    {"and", LEVEL_AND, TERM_AND},
    {"<<", LEVEL_SHIFT, TERM_SHIFT_LEFT},
    {">>", LEVEL_SHIFT, TERM_SHIFT_RIGHT},
    {"==", LEVEL_COMPARISON, TERM_EQUAL},
    {"!=", LEVEL_COMPARISON, TERM_UNEQUAL},
    {"<=", LEVEL_COMPARISON, TERM_AT_MOST},
    {">=", LEVEL_COMPARISON, TERM_AT_LEAST},
    {"<", LEVEL_COMPARISON, TERM_LESS},
    {">", LEVEL_COMPARISON, TERM_GREATER},
    {"|", LEVEL_BIT_OR, TERM_BIT_OR},
    {"^", LEVEL_BIT_XOR, TERM_BIT_XOR},
    {"&", LEVEL_BIT_AND, TERM_BIT_AND},
    {"+", LEVEL_SUM, TERM_ADD},
    {"-", LEVEL_SUM, TERM_SUBTRACT},
    {"*", LEVEL_PRODUCT, TERM_MULTIPLY},
    {"/", LEVEL_PRODUCT, TERM_DIVIDE},
    {"%", LEVEL_PRODUCT, TERM_REMAINDER},
};

static const struct function {
    const char *name;
    enum term_kind operation;
    size_t least, most; // arguments
} functions[] = {
    {"min", TERM_MIN, 2, SIZE_MAX}, {"max", TERM_MAX, 2, SIZE_MAX}, {"ceil_div", TERM_CEIL_DIV, 2, 2},
    {"pow", TERM_POW, 2, 2},        {"abs", TERM_ABS, 1, 1},        {"floor", TERM_FLOOR, 1, 1},
    {"ceil", TERM_CEIL, 1, 1},      {"sqrt", TERM_SQRT, 1, 1},
};

struct parser {
    struct arena *arena;
    const char *text, *at;
    struct variable *scope;
    struct expression *expression;
    struct expression_problem *problem;
    size_t depth;
};

static bool is_word_start(char character)
{
    return isalpha((unsigned char)character) || character == '_';
}

static size_t word_size(const char *text)
{
    size_t size = 0;
    if (!is_word_start(*text))
        return 0;
    while (is_word_start(text[size]) || isdigit((unsigned char)text[size]) ||
           (text[size] == '.' && is_word_start(text[size + 1])))
        size++;
    return size;
}

bool variable_name_is_valid(const char *name)
{
    return *name && word_size(name) == strlen(name);
}

// Where the number ends, or NULL. A leading zero does not mean octal.
static const char *scan_number(const char *text, struct value *value)
{
    const char *digits = text + (*text == '-' || *text == '+');
    if (!isdigit((unsigned char)digits[*digits == '.']))
        return NULL;
    char *integer_end, *real_end;
    double real = strtod(text, &real_end);
    errno = 0;
    long long integer = strtoll(text, &integer_end, tolower((unsigned char)digits[1]) == 'x' ? 16 : 10);
    *value = integer_end == real_end && errno == 0 ? value_integer(integer) : value_real(real);
    return isfinite(real) ? real_end : NULL;
}

struct value value_of_text(const char *text)
{
    struct value value;
    const char *end = scan_number(text, &value);
    if (!end || *end)
        value = (struct value){.kind = VALUE_TEXT};
    value.text = text;
    return value;
}

struct variable *variable_constant(struct arena *arena, struct variable *outer, const char *name,
                                   struct value value)
{
    struct variable *variable = ARENA_NEW(arena, struct variable);
    *variable = (struct variable){.name = name, .value = value, .outer = outer};
    return variable;
}

struct variable *variable_slot(struct arena *arena, struct variable *outer, const char *name, unsigned slot)
{
    struct variable *variable = ARENA_NEW(arena, struct variable);
    *variable = (struct variable){.name = name, .in_slot = true, .slot = slot, .outer = outer};
    return variable;
}

PRINTF_LIKE(3)
static const struct term *refuse(struct parser *parser, const char *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!parser->problem->message)
        *parser->problem =
            (struct expression_problem){.message = arena_vprintf(parser->arena, format, arguments),
                                        .offset = (size_t)(at - parser->text)};
    va_end(arguments);
    return NULL;
}

static bool comes(struct parser *parser, const char *token)
{
    while (isspace((unsigned char)*parser->at))
        parser->at++;
    return starts_with(parser->at, token) &&
           (!is_word_start(*token) || word_size(parser->at) == strlen(token));
}

static bool take(struct parser *parser, const char *token)
{
    if (!comes(parser, token))
        return false;
    parser->at += strlen(token);
    return true;
}

// NULL once anything has failed, so that callers need not look at each operand.
static const struct term *make(struct parser *parser, struct term term)
{
    if (parser->problem->message)
        return NULL;
    term.size = 1;
    for (size_t i = 0; i < COUNT_OF(term.operands); i++)
        term.size += term.operands[i] ? term.operands[i]->size : 0;
    if (term.size > EXPRESSION_MOST_TERMS)
        return refuse(parser, parser->text, "this expression is past the limit of %d terms",
                      EXPRESSION_MOST_TERMS);
    struct term *made = ARENA_NEW(parser->arena, struct term);
    *made = term;
    return made;
}

static const struct term *constant(struct parser *parser, struct value value)
{
    return make(parser, (struct term){.operation = TERM_CONSTANT, .constant = value});
}

static const struct term *apply(struct parser *parser, enum term_kind operation, const struct term *left,
                                const struct term *right)
{
    return make(parser, (struct term){.operation = operation, .operands = {left, right}});
}

static const struct term *parse_choice(struct parser *parser);
static const struct term *parse_level(struct parser *parser, enum level level);

static const struct term *close_bracket(struct parser *parser, const struct term *inside)
{
    if (take(parser, ")"))
        return inside;
    return refuse(parser, parser->at,
                  "expected \")\"; in a [list], put an expression that holds a comma in quotes");
}

// call = name "(" choice ("," choice)* ")"
static const struct term *parse_call(struct parser *parser, const char *name, const char *start)
{
    const struct function *function = NULL;
    struct strings names = {0};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        strings_add(parser->arena, &names, functions[i].name);
        if (strcmp(functions[i].name, name) == 0)
            function = &functions[i];
    }
    if (!function)
        return refuse(parser, start, "unknown function \"%s\"; the functions are %s", name,
                      strings_join(parser->arena, names, ", "));
    const struct term *term = parse_choice(parser);
    size_t count = 1;
    for (; term && take(parser, ","); count++)
        term = apply(parser, function->operation, term, parse_choice(parser));
    if (!close_bracket(parser, term))
        return NULL;
    if (count < function->least || count > function->most)
        return refuse(parser, start, "%s takes %zu argument%s, not %zu", name, function->least,
                      text_plural(function->least), count);
    return count == 1 ? apply(parser, function->operation, term, NULL) : term;
}

static const struct term *refuse_name(struct parser *parser, const char *name, const char *start)
{
    struct strings names = {0};
    for (const struct variable *variable = parser->scope; variable; variable = variable->outer)
        strings_add(parser->arena, &names, variable->name);
    strings_sort(&names);
    const char *nearest = text_nearest(name, names.items, names.count);
    if (nearest && strlen(name) > 1)
        refuse(parser, start, "unknown variable \"%s\"; did you mean \"%s\"?", name, nearest);
    else
        refuse(parser, start, "unknown variable \"%s\"; here you can use: %s", name,
               names.count ? strings_join(parser->arena, names, ", ") : "only numbers");
    parser->problem->unknown_name = true;
    return NULL;
}

static const struct term *parse_variable(struct parser *parser, const char *name, const char *start)
{
    struct variable *variable = parser->scope;
    while (variable && strcmp(variable->name, name) != 0)
        variable = variable->outer;
    if (!variable)
        return refuse_name(parser, name, start);
    variable->used = true;
    struct expression *expression = parser->expression;
    size_t at = 0;
    while (at < expression->variable_count && expression->variables[at] != variable)
        at++;
    if (at == expression->variable_count)
        *ARENA_PUSH(parser->arena, expression->variables, expression->variable_count) = variable;
    if (!variable->in_slot)
        return constant(parser, variable->value);
    return make(parser, (struct term){.operation = TERM_SLOT, .slot = variable->slot});
}

// primary = "(" choice ")" | number | quoted text | "true" | "false" | call | name
static const struct term *parse_primary(struct parser *parser)
{
    if (take(parser, "("))
        return close_bracket(parser, parse_choice(parser));
    const char *start = parser->at;
    if (take(parser, "true") || take(parser, "false"))
        return constant(parser, value_integer(*start == 't'));
    struct value value;
    const char *end = scan_number(start, &value);
    if (end) {
        parser->at = end;
        return constant(parser, value);
    }
    if ((*start == '\'' || *start == '"') && (end = strchr(start + 1, *start))) {
        parser->at = end + 1;
        const char *text = arena_strndup(parser->arena, start + 1, (size_t)(end - start - 1));
        return constant(parser, (struct value){.kind = VALUE_TEXT, .text = text});
    }
    size_t size = word_size(start);
    if (size == 0)
        return refuse(parser, start, "expected a number, a variable or \"(\"");
    const char *name = arena_strndup(parser->arena, start, size);
    parser->at += size;
    return take(parser, "(") ? parse_call(parser, name, start) : parse_variable(parser, name, start);
}

// unary = ("-" | "+" | "~" | "!") unary | "not" comparison | primary
static const struct term *parse_unary(struct parser *parser)
{
    if (parser->depth == EXPRESSION_MOST_DEPTH)
        return refuse(parser, parser->at, "this nesting is deeper than the limit of %d levels",
                      EXPRESSION_MOST_DEPTH);
    parser->depth++;
    const struct term *term;
    if (take(parser, "-"))
        term = apply(parser, TERM_MULTIPLY, parse_unary(parser), constant(parser, value_integer(-1)));
    else if (take(parser, "+"))
        term = parse_unary(parser);
    else if (take(parser, "~"))
        term = apply(parser, TERM_BIT_XOR, parse_unary(parser), constant(parser, value_integer(-1)));
    else if (take(parser, "!"))
        term = apply(parser, TERM_NOT, parse_unary(parser), NULL);
    else if (take(parser, "not"))
        term = apply(parser, TERM_NOT, parse_level(parser, LEVEL_COMPARISON), NULL);
    else
        term = parse_primary(parser);
    parser->depth--;
    return term;
}

static const struct infix *take_infix(struct parser *parser, enum level level)
{
    for (size_t i = 0; i < COUNT_OF(infixes); i++)
        if (comes(parser, infixes[i].spelling))
            return infixes[i].level == level && take(parser, infixes[i].spelling) ? &infixes[i] : NULL;
    return NULL;
}

// level = next (operator next)*, where a < b < c means a < b and b < c
static const struct term *parse_level(struct parser *parser, enum level level)
{
    if (level == LEVEL_UNARY)
        return parse_unary(parser);
    const struct term *left = parse_level(parser, level + 1), *previous = NULL;
    for (const struct infix *infix; left && (infix = take_infix(parser, level));) {
        const struct term *right = parse_level(parser, level + 1);
        if (level == LEVEL_COMPARISON && previous)
            left = apply(parser, TERM_AND, left, apply(parser, infix->operation, previous, right));
        else
            left = apply(parser, infix->operation, left, right);
        previous = right;
    }
    return left;
}

// choice = or ("?" choice ":" choice)?
static const struct term *parse_choice(struct parser *parser)
{
    const struct term *condition = parse_level(parser, LEVEL_OR);
    if (!condition || !take(parser, "?"))
        return condition;
    parser->depth++;
    const struct term *yes = parse_choice(parser);
    const struct term *no =
        take(parser, ":") ? parse_choice(parser) : refuse(parser, parser->at, "expected \":\"");
    parser->depth--;
    return make(parser, (struct term){.operation = TERM_CHOOSE, .operands = {condition, yes, no}});
}

const struct expression *expression_parse(struct arena *arena, const char *text, struct variable *scope,
                                          size_t *used, struct expression_problem *problem)
{
    struct expression *expression = ARENA_NEW(arena, struct expression);
    struct parser parser = {arena, text, text, scope, expression, problem, 0};
    *problem = (struct expression_problem){0};
    expression->root = parse_choice(&parser);
    if (!used && comes(&parser, "="))
        refuse(&parser, parser.at, "write == to compare");
    if (!used && *parser.at)
        refuse(&parser, parser.at, "expected an operator, or the end of the expression");
    if (!expression->root || problem->message)
        return NULL;
    size_t size = (size_t)(parser.at - text);
    if (used)
        *used = size;
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    expression->text = arena_strndup(arena, text, size);
    expression->term_count = expression->root->size;
    return expression;
}
