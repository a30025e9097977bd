#include "cxx/signature.h"

#include "base/text.h"
#include "cxx/functions.h"
#include "cxx/syntax.h"

enum {
    MOST_ALIAS_STEPS = 4
};

// C++'s spelling, less qualifiers and `std::`, and the rubric's.
static const struct {
    const char *spellings; // separated by '|'
    const char *type;
} element_types[] = {
    {"float|float2|float3|float4|cuComplex|cuFloatComplex|cufftComplex", "float"},
    {"double|double2|double3|double4|cuDoubleComplex", "double"},
    {"half|__half|half2|__half2", "half"},
    {"int|signed|signed int|int32_t|int2|int3|int4", "int"},
    {"unsigned|unsigned int|uint|uint32_t|uint2|uint3|uint4", "unsigned"},
    {"char|signed char|int8_t|char2|char4", "int8"},
    {"unsigned char|uchar|uint8_t|bool|uchar2|uchar3|uchar4", "uint8"},
    {"short|short int|int16_t", "int16"},
    {"unsigned short|unsigned short int|ushort|uint16_t", "uint16"},
    {"long|long int|long long|long long int|int64_t", "int64"},
    {"unsigned long|unsigned long int|unsigned long long|unsigned long long int|uint64_t|size_t", "uint64"},
};

static bool find_type(struct arena *arena, const char *spelled, struct output_argument *argument)
{
    const char *wanted = arena_printf(arena, "|%s|", spelled);
    for (size_t i = 0; i < COUNT_OF(element_types); i++) {
        if (strstr(arena_printf(arena, "|%s|", element_types[i].spellings), wanted)) {
            argument->type = element_types[i].type;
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
            !syntax_is_one_of(lexemes, i, "const volatile std __restrict__ __restrict"))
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

static bool only_reads(struct lexemes lexemes, const struct function_definition *function, const char *name)
{
    for (size_t i = function->open + 1; i < function->close; i++) {
        if (!lexer_is(lexemes, i, name) || syntax_is_one_of(lexemes, i - 1, ". -> ::"))
            continue;
        if (!lexer_is(lexemes, i + 1, "[") || syntax_is_one_of(lexemes, i - 1, "& ++ --"))
            return false;
        size_t after = i + 1;
        while (syntax_is_one_of(lexemes, after, "[ ."))
            after = lexer_is(lexemes, after, "[") ? syntax_closing(lexemes, after) + 1 : after + 2;
        if (syntax_is_one_of(lexemes, after, "= += -= *= /= %= &= |= ^= <<= >>= ++ --"))
            return false;
    }
    return true;
}

struct kernel_source {
    struct function_definitions *files;
    size_t file_count;
    struct lexemes lexemes; // of the file that holds the kernel
    const struct function_definition *function;
    const char *kernel;
};

static bool resolve_type(struct arena *arena, const struct kernel_source *site, const char *spelled,
                         struct output_argument *argument)
{
    for (int step = 0; spelled && step < MOST_ALIAS_STEPS; step++) {
        if (find_type(arena, spelled, argument))
            return true;
        const char *target = template_argument(arena, site->lexemes, site->function, site->kernel, spelled);
        for (size_t i = 0; !target && i < site->file_count; i++)
            target = alias_target(arena, site->files[i].lexemes, spelled);
        spelled = target;
    }
    return false;
}

// parameter: TYPE '*' name  |  TYPE name '[' ... ']'  |  TYPE '(' '*' name ')' '[' ... ']'
static bool read_output(struct arena *arena, const struct kernel_source *site, size_t first, size_t end,
                        struct output_argument *argument)
{
    struct lexemes lexemes = site->lexemes;
    size_t name = first, stars = 0, at = first;
    for (; at < end && !syntax_is_one_of(lexemes, at, "[ ="); at++) {
        if (stars == 0 && lexer_is(lexemes, at, "const"))
            return false;
        stars += lexer_is(lexemes, at, "*");
        name = lexemes.items[at].kind == LEXEME_WORD ? at : name;
    }
    if (name == first || stars > 1 || (stars == 0 && !lexer_is(lexemes, at, "[")))
        return false;
    argument->name = syntax_text(arena, lexemes, name, name);
    return !only_reads(lexemes, site->function, argument->name) &&
           resolve_type(arena, site, type_words(arena, lexemes, first, name), argument);
}

static struct signature read_signature(struct arena *arena, const struct kernel_source *site)
{
    struct signature signature = {.found = true};
    size_t close = syntax_closing(site->lexemes, site->function->parameters_open);
    struct output_argument argument = {0};
    for (size_t first = site->function->parameters_open + 1; first < close; argument.position++) {
        size_t end = syntax_item_end(site->lexemes, first);
        if (read_output(arena, site, first, end, &argument))
            *ARENA_PUSH(arena, signature.outputs, signature.output_count) = argument;
        first = end + 1;
    }
    return signature;
}

struct signature signature_of(struct arena *arena, const struct submission *solution, const char *kernel)
{
    struct kernel_source site = {.file_count = solution->file_count, .kernel = kernel};
    site.files = ARENA_ARRAY(arena, struct function_definitions, site.file_count);
    for (size_t i = 0; i < site.file_count; i++)
        site.files[i] = functions_find(arena, text_decode(arena, solution->files[i].content));
    for (size_t i = 0; i < site.file_count; i++) {
        site.lexemes = site.files[i].lexemes;
        for (size_t f = 0; f < site.files[i].count; f++) {
            site.function = &site.files[i].items[f];
            if (site.function->is_kernel && function_is_named(site.function, kernel))
                return read_signature(arena, &site);
        }
    }
    return (struct signature){0};
}
