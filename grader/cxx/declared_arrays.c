#include "cxx/declared_arrays.h"

#include "base/text.h"
#include "cxx/functions.h"
#include "cxx/syntax.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MOST_ALIAS_STEPS = 4
};

// C++'s spellings, less qualifiers and `std::`, and the rubric's. One that ends in 2, 3 or 4 is a vector.
static const struct {
    const char *spellings; // separated by '|'
    const char *type;
    enum number_class number_class;
    unsigned size;
} element_types[] = {
    {"float|float2|float3|float4|cuComplex|cuFloatComplex|cufftComplex", "float", NUMBER_FLOAT, 4},
    {"double|double2|double3|double4|cuDoubleComplex", "double", NUMBER_FLOAT, 8},
    {"half|__half|half2|__half2", "half", NUMBER_FLOAT, 2},
    {"int|signed|signed int|int32_t|int2|int3|int4", "int", NUMBER_SIGNED, 4},
    {"unsigned|unsigned int|uint|uint32_t|uint2|uint3|uint4", "unsigned", NUMBER_UNSIGNED, 4},
    {"char|signed char|int8_t|char2|char4", "int8", NUMBER_SIGNED, 1},
    {"unsigned char|uchar|uint8_t|bool|uchar2|uchar3|uchar4", "uint8", NUMBER_UNSIGNED, 1},
    {"short|short int|int16_t", "int16", NUMBER_SIGNED, 2},
    {"unsigned short|unsigned short int|ushort|uint16_t", "uint16", NUMBER_UNSIGNED, 2},
    {"long|long int|long long|long long int|int64_t", "int64", NUMBER_SIGNED, 8},
    {"unsigned long|unsigned long int|unsigned long long|unsigned long long int|uint64_t|size_t", "uint64",
     NUMBER_UNSIGNED, 8},
};

static bool find_type(struct arena *arena, const char *spelled, struct declared_array *array)
{
    const char *wanted = arena_printf(arena, "|%s|", spelled);
    for (size_t i = 0; *spelled && i < COUNT_OF(element_types); i++) {
        if (strstr(arena_printf(arena, "|%s|", element_types[i].spellings), wanted)) {
            char last = spelled[strlen(spelled) - 1];
            unsigned lanes = isdigit((unsigned char)last)    ? (unsigned)(last - '0')
                             : ends_with(spelled, "Complex") ? 2
                                                             : 1;
            array->type = element_types[i].type;
            array->element =
                (struct element_type){element_types[i].number_class, element_types[i].size, lanes};
            return true;
        }
    }
    return false;
}

static const char *type_words(struct arena *arena, struct lexemes lexemes, size_t first, size_t end)
{
    struct strings words = {0};
    for (size_t i = first; i < end; i++)
        if (lexemes.items[i].kind == LEXEME_WORD &&
            !syntax_is_one_of(lexemes, i,
                              "const volatile std __restrict__ __restrict extern static __shared__ "
                              "__device__ __constant__ __managed__"))
            strings_add(arena, &words, syntax_text(arena, lexemes, i, i));
    return strings_join(arena, words, " ");
}

// typedef TYPE name;  or  using name = TYPE;  or  #define name TYPE
static const char *alias_target(struct arena *arena, struct lexemes lexemes, const char *name)
{
    for (size_t i = 0; i + 2 < lexemes.count; i++) {
        size_t end = syntax_is_one_of(lexemes, i, "typedef using") ? syntax_item_end(lexemes, i) : i + 2;
        if (lexer_is(lexemes, i, "typedef") && lexer_is(lexemes, end - 1, name))
            return type_words(arena, lexemes, i + 1, end - 1);
        if (lexer_is(lexemes, i, "using") && lexer_is(lexemes, i + 1, name))
            return type_words(arena, lexemes, i + 2, end);
        if (lexer_is(lexemes, i, "define") && lexer_is(lexemes, i + 1, name)) {
            while (end < lexemes.count && lexemes.items[end].line == lexemes.items[i].line)
                end++;
            return type_words(arena, lexemes, i + 2, end);
        }
    }
    return NULL;
}

// The launch's own argument for the parameter `name` of the template<...> before the kernel.
static const char *template_argument(struct arena *arena, struct lexemes lexemes,
                                     const struct function_definition *function, const char *kernel,
                                     const char *name)
{
    size_t at = function->parameters_open;
    while (at > 0 && !syntax_is_one_of(lexemes, at, "template ; }"))
        at--;
    const char *argument = lexer_is(lexemes, at, "template") ? strchr(kernel, '<') : NULL;
    for (; argument && at < function->parameters_open && !lexer_is(lexemes, at, ">"); at++) {
        if (lexer_is(lexemes, at, name)) {
            argument += 1 + strspn(argument + 1, " ");
            return arena_strndup(arena, argument, strcspn(argument, ",>"));
        }
        if (lexer_is(lexemes, at, ","))
            argument = strchr(argument + 1, ',');
    }
    return NULL;
}

// Anything but a plain subscript may do both.
static void note_uses(struct lexemes lexemes, const struct function_definition *function,
                      struct declared_array *array)
{
    for (size_t i = function->open + 1; i < function->close; i++) {
        if (!lexer_is(lexemes, i, array->name) || syntax_is_one_of(lexemes, i - 1, ". -> ::"))
            continue;
        size_t after = i + 1;
        while (syntax_is_one_of(lexemes, after, "[ ."))
            after = lexer_is(lexemes, after, "[") ? syntax_closing(lexemes, after) + 1 : after + 2;
        array->may_read |=
            !lexer_is(lexemes, after, "=") || (after == i + 1 && !lexer_is(lexemes, i - 1, "*"));
        array->may_write |= !lexer_is(lexemes, i + 1, "[") || syntax_is_one_of(lexemes, i - 1, "& ++ --") ||
                            syntax_is_one_of(lexemes, after, "= += -= *= /= %= &= |= ^= <<= >>= ++ --");
    }
}

struct kernel_source {
    struct function_definitions *files;
    size_t file_count;
    struct lexemes lexemes; // of the file that holds the kernel
    const struct function_definition *function;
    const char *kernel;
};

static void resolve_type(struct arena *arena, const struct kernel_source *source, const char *spelled,
                         struct declared_array *array)
{
    for (int step = 0; spelled && step < MOST_ALIAS_STEPS && !find_type(arena, spelled, array); step++) {
        const char *target =
            template_argument(arena, source->lexemes, source->function, source->kernel, spelled);
        for (size_t i = 0; !target && i < source->file_count; i++)
            target = alias_target(arena, source->files[i].lexemes, spelled);
        spelled = target;
    }
}

// parameter: TYPE '*' name  |  TYPE name '[' ... ']'  |  TYPE '(' '*' name ')' '[' ... ']'
static bool read_pointer(struct arena *arena, const struct kernel_source *source, size_t first, size_t end,
                         struct declared_array *array)
{
    struct lexemes lexemes = source->lexemes;
    size_t name = first, stars = 0, at = first;
    bool is_const = false;
    for (; at < end && !syntax_is_one_of(lexemes, at, "[ ="); at++) {
        is_const |= stars == 0 && lexer_is(lexemes, at, "const");
        stars += lexer_is(lexemes, at, "*");
        name = lexemes.items[at].kind == LEXEME_WORD ? at : name;
    }
    if (name == first || (stars == 0 && !lexer_is(lexemes, at, "[")))
        return false;
    array->name = syntax_text(arena, lexemes, name, name);
    note_uses(lexemes, source->function, array);
    array->may_write &= !is_const;
    if (stars <= 1)
        resolve_type(arena, source, type_words(arena, lexemes, first, name), array);
    return true;
}

// Its function is NULL if no file defines the kernel.
static struct kernel_source find_kernel(struct arena *arena, const struct submission *sources,
                                        const char *kernel)
{
    struct kernel_source source = {.file_count = sources->file_count, .kernel = kernel};
    source.files = ARENA_ARRAY(arena, struct function_definitions, source.file_count);
    for (size_t i = 0; i < source.file_count; i++) {
        source.files[i] = functions_find(arena, text_decode(arena, sources->files[i].content));
        for (size_t f = 0; !source.function && f < source.files[i].count; f++) {
            source.lexemes = source.files[i].lexemes;
            if (source.files[i].items[f].is_kernel && function_is_named(&source.files[i].items[f], kernel))
                source.function = &source.files[i].items[f];
        }
    }
    return source;
}

struct kernel_arrays kernel_arrays_find(struct arena *arena, const struct submission *sources,
                                        const char *kernel)
{
    struct kernel_source source = find_kernel(arena, sources, kernel);
    struct kernel_arrays arrays = {.found = source.function != NULL};
    if (!arrays.found)
        return arrays;
    size_t close = syntax_closing(source.lexemes, source.function->parameters_open);
    for (size_t first = source.function->parameters_open + 1, position = 0; first < close; position++) {
        size_t end = syntax_item_end(source.lexemes, first);
        struct declared_array array = {.position = (uint32_t)position};
        if (read_pointer(arena, &source, first, end, &array))
            *ARENA_PUSH(arena, arrays.pointers, arrays.pointer_count) = array;
        first = end + 1;
    }
    return arrays;
}

// A number, or a name that a #define, an initialiser or the launch's template arguments give one. Else 0.
static uint64_t constant_at(struct arena *arena, const struct kernel_source *source, struct lexemes lexemes,
                            size_t at)
{
    const char *word = syntax_text(arena, lexemes, at, at);
    const char *given = template_argument(arena, source->lexemes, source->function, source->kernel, word);
    for (size_t i = 0; !given && i < source->file_count; i++) {
        struct lexemes file = source->files[i].lexemes;
        for (size_t k = 1; !given && k + 3 < file.count; k++) {
            size_t value = k + 1 + lexer_is(file, k + 1, "=");
            bool ends = syntax_is_one_of(file, value + 1, "; , }") ||
                        file.items[value + 1].line > file.items[value].line;
            if (lexer_is(file, k, word) && (value > k + 1 || lexer_is(file, k - 1, "define")) && ends)
                given = syntax_text(arena, file, value, value);
        }
    }
    return strtoull(given ? given : word, NULL, 0);
}

// bound: '[' constant ('+' constant)* ']'. Any other is 0.
static uint64_t read_bound(struct arena *arena, const struct kernel_source *source, struct lexemes lexemes,
                           size_t open)
{
    uint64_t sum = 0;
    for (size_t at = open; at + 2 < lexemes.count && (at == open || lexer_is(lexemes, at, "+")); at += 2) {
        uint64_t term = constant_at(arena, source, lexemes, at + 1);
        sum += term;
        if (!term || lexer_is(lexemes, at + 2, "]"))
            return term ? sum : 0;
    }
    return 0;
}

// declaration: SPACE TYPE declarator (',' declarator)* ';'
static bool read_variable(struct arena *arena, const struct kernel_source *source, struct lexemes lexemes,
                          struct declared_array *array)
{
    for (size_t space = 0; space < lexemes.count; space++) {
        if (!syntax_is_one_of(lexemes, space, "__shared__ __device__ __constant__ __managed__"))
            continue;
        size_t first = space + 1;
        while (first < lexemes.count && lexemes.items[first].kind == LEXEME_WORD)
            first++;
        for (size_t at = first - 1; at < lexemes.count; at = syntax_item_end(lexemes, at) + 1) {
            if (lexer_is(lexemes, at + 1, "(") || (at >= first && !lexer_is(lexemes, at - 1, ",")))
                break;
            if (!lexer_is(lexemes, at, array->name))
                continue;
            resolve_type(arena, source, type_words(arena, lexemes, space, first - 1), array);
            array->is_scalar = !lexer_is(lexemes, at + 1, "[");
            size_t second = array->is_scalar ? at : syntax_closing(lexemes, at + 1) + 1;
            if (lexer_is(lexemes, second, "[") &&
                !lexer_is(lexemes, syntax_closing(lexemes, second) + 1, "["))
                array->columns = read_bound(arena, source, lexemes, second);
            return true;
        }
    }
    return false;
}

struct declared_array declared_array_find(struct arena *arena, const struct submission *sources,
                                          const char *kernel, const char *name)
{
    struct kernel_source source = find_kernel(arena, sources, kernel);
    struct declared_array array = {.name = name};
    bool is_done = !source.function || read_variable(arena, &source, source.function->body, &array);
    for (size_t i = 0; !is_done && i < source.file_count; i++)
        is_done = read_variable(arena, &source, source.files[i].lexemes, &array);
    return array;
}
