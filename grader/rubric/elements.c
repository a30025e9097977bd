#include "rubric/elements.h"

#include "base/text.h"
#include "cxx/functions.h"

#include <float.h>
#include <math.h>

const struct keys input_keys = KEYS("input", "kernel", "arg", "type", "min", "max");

enum {
    MOST_ARGUMENTS = 4096,
    MOST_INPUTS = 64,
    USUAL_INPUT_RANGE = 100,
};

// Each row lists its spellings between bars.
static const struct {
    const char *spellings;
    enum number_class number_class;
    unsigned size;
} types[] = {
    {"|char|signed char|int8|i8|", NUMBER_SIGNED, 1},
    {"|short|int16|i16|", NUMBER_SIGNED, 2},
    {"|int|int32|i32|", NUMBER_SIGNED, 4},
    {"|long|long long|longlong|int64|i64|", NUMBER_SIGNED, 8},
    {"|unsigned char|uchar|byte|bytes|bool|uint8|u8|", NUMBER_UNSIGNED, 1},
    {"|unsigned short|ushort|uint16|u16|", NUMBER_UNSIGNED, 2},
    {"|unsigned|unsigned int|uint|uint32|u32|", NUMBER_UNSIGNED, 4},
    {"|unsigned long|unsigned long long|ulong|ulonglong|size|uint64|u64|", NUMBER_UNSIGNED, 8},
    {"|half|__half|float16|f16|", NUMBER_FLOAT, 2},
    {"|float|float32|f32|", NUMBER_FLOAT, 4},
    {"|double|float64|f64|", NUMBER_FLOAT, 8},
    {"|bfloat16|__nv_bfloat16|bf16|", NUMBER_BFLOAT, 2},
};

static bool find_type(struct arena *arena, const char *name, size_t size, struct element_type *type)
{
    const char *barred = arena_printf(arena, "|%.*s|", (int)size, name);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strstr(types[i].spellings, barred)) {
            *type = (struct element_type){types[i].number_class, types[i].size, 1};
            return true;
        }
    }
    return false;
}

struct element_type read_element_type(struct reader *reader, const struct node *node)
{
    struct element_type type = {NUMBER_UNSIGNED, 1, 1};
    const char *name = read_name(reader, node);
    if (!name)
        return type;
    size_t size = strlen(name) - (ends_with(name, "_t") ? 2 : 0);
    if (find_type(reader->arena, name, size, &type))
        return type;
    if (size > 1 && strchr("1234", name[size - 1]) && find_type(reader->arena, name, size - 1, &type)) {
        type.lanes = (unsigned)(name[size - 1] - '0');
        return type;
    }
    static const char *const usual[] = {"int",   "unsigned",  "float", "double", "half",   "char",
                                        "short", "long long", "uint8", "uint64", "float4", NULL};
    reader_refuse(reader, node, "unknown type \"%s\"; %s", name, reader_suggest(reader, name, usual));
    return type;
}

uint32_t read_argument(struct reader *reader, const struct node *node, const char *kernel)
{
    const char *name = read_name(reader, node);
    if (!name || !variable_name_is_valid(name))
        return name ? (uint32_t)read_integer(reader, node, 0, MOST_ARGUMENTS) : 0;
    const struct rubric *rubric = reader->rubric;
    struct strings names =
        functions_parameters(reader->arena, rubric->solution.files, rubric->solution.file_count, kernel);
    if (names.count == 0)
        names = functions_parameters(reader->arena, rubric->provided, rubric->provided_count, kernel);
    for (uint32_t position = 0; position < names.count; position++) {
        if (strcmp(names.items[position], name) == 0) {
            struct known_argument *known = ARENA_NEW(reader->arena, struct known_argument);
            *known = (struct known_argument){node, position, reader->origin->arguments};
            reader->origin->arguments = known;
            return position;
        }
    }
    if (names.count == 0)
        reader_refuse(reader, node,
                      "the solution has no kernel %s to look \"%s\" up in; give its position, from 0", kernel,
                      name);
    else
        reader_refuse(reader, node, "the solution's %s has no parameter \"%s\"; %s", kernel, name,
                      reader_suggest(reader, name, names.items));
    return 0;
}

static double half_value(uint64_t bits)
{
    int exponent = (bits >> 10) & 31;
    double fraction = (double)(bits & 1023);
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

struct element_number element_at(struct element_type type, const char *data, size_t index)
{
    struct element_number number = {0};
    memcpy(&number.bits, data + index * type.size, type.size);
    if (type.number_class == NUMBER_SIGNED) {
        uint64_t sign = (uint64_t)1 << (8 * type.size - 1);
        number.bits = (number.bits ^ sign) - sign;
        number.real = (double)(int64_t)number.bits;
    } else if (type.number_class == NUMBER_UNSIGNED) {
        number.real = (double)number.bits;
    } else if (type.size == sizeof(double)) {
        memcpy(&number.real, &number.bits, sizeof number.real);
    } else if (type.size == sizeof(float) || type.number_class == NUMBER_BFLOAT) {
        uint32_t bits = (uint32_t)(number.bits << (type.size == sizeof(float) ? 0 : 16));
        float single;
        memcpy(&single, &bits, sizeof single);
        number.real = single;
    } else {
        number.real = half_value(number.bits);
    }
    return number;
}

int element_precision(struct element_type type)
{
    return type.number_class == NUMBER_BFLOAT ? 8
           : type.size == 2                   ? 11
           : type.size == 4                   ? FLT_MANT_DIG
                                              : DBL_MANT_DIG;
}

double element_largest(struct element_type type)
{
    return type.number_class == NUMBER_BFLOAT ? 0x1.fep127
           : type.size == 2                   ? 65504
           : type.size == 4                   ? FLT_MAX
                                              : DBL_MAX;
}

static double read_input_bound(struct reader *reader, const struct node *node, struct element_type type,
                               double fallback)
{
    double bound = read_signed_real(reader, node, fallback);
    bool is_signed = type.number_class == NUMBER_SIGNED;
    double most =
        element_is_real(type) ? element_largest(type) : ldexp(1, 8 * (int)type.size - is_signed) - 1;
    double least = element_is_real(type) ? -most : is_signed ? -most - 1 : 0;
    if (node && (bound < least || bound > most || (!element_is_real(type) && bound != floor(bound))))
        reader_refuse(reader, node, "this `type` holds %snumbers from %.10g to %.10g",
                      element_is_real(type) ? "" : "whole ", least, most);
    return bound;
}

static struct secret_input read_secret_input(struct reader *reader, const struct node *node)
{
    size_t reports = reader->mistakes.reports;
    struct secret_input input = {.kernel = "*"};
    if (!read_map(reader, node, &input_keys))
        return input;
    if ((!node_get(node, "arg") || !node_get(node, "type")) && reports == reader->mistakes.reports)
        reader_refuse(
            reader, node,
            "an input needs `arg` and `type`, as in {kernel: add, arg: a, type: float, min: -9, max: 9}");
    input.kernel = read_kernel(reader, node_get(node, "kernel"));
    input.argument = read_argument(reader, node_get(node, "arg"), input.kernel);
    input.type = read_element_type(reader, node_get(node, "type"));
    input.least = read_input_bound(reader, node_get(node, "min"), input.type, 0);
    input.most = read_input_bound(reader, node_get(node, "max"), input.type, USUAL_INPUT_RANGE);
    if (input.least > input.most && reports == reader->mistakes.reports)
        reader_refuse(reader, node, "no number is from %.10g to %.10g; give a `min` and a larger `max`",
                      input.least, input.most);
    return input;
}

void read_inputs(struct reader *reader, const struct node *node, struct run_options *options)
{
    size_t count = node && node->kind == NODE_TEXT && word_is(node->text, "none") ? 0 : node_item_count(node);
    if (count > MOST_INPUTS) {
        reader_refuse(reader, node, "a run has at most %d inputs", MOST_INPUTS);
        return;
    }
    struct secret_input *inputs = ARENA_ARRAY(reader->arena, struct secret_input, count);
    for (size_t i = 0; i < count; i++) {
        size_t reports = reader->mistakes.reports;
        inputs[i] = read_secret_input(reader, node_item(node, i));
        for (size_t k = 0; k < i && reports == reader->mistakes.reports; k++)
            if (inputs[k].argument == inputs[i].argument && strcmp(inputs[k].kernel, inputs[i].kernel) == 0)
                reader_refuse(reader, node_item(node, i), "an earlier input already fills this argument");
    }
    options->inputs = count ? inputs : NULL;
    options->input_count = count;
}
