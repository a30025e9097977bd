#include "check/kinds/buffer.h"

#include "base/text.h"
#include "cxx/functions.h"

#include <math.h>

const struct keys buffer_keys = KEYS("buffer", "kernel", "arg", "type", "same_as", "values", "count", "order",
                                     "tolerance", "width", "unwritten");

enum {
    MOST_ARGUMENTS = 4096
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

static struct element_type read_type(struct reader *reader, const struct node *node)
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

static uint32_t read_argument(struct reader *reader, const struct node *node, const char *kernel)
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

static void read_values(struct reader *reader, const struct node *node, struct buffer_spec *spec)
{
    bool listed = node->kind == NODE_LIST;
    if (listed && (spec->count == 0 || spec->count > node->count))
        spec->count = node->count;
    if (spec->count == 0) {
        reader_refuse(reader, node,
                      "`values` needs a list of numbers, or an expression over i and a `count`");
        return;
    }
    if (!reader_spend(reader, node, spec->count * 2 * sizeof(double)))
        return;
    struct variable *scope = variable_slot(reader->arena, reader->scope, "i", 0);
    const struct expression *formula = listed ? NULL : read_expression(reader, node, scope);
    double *values = ARENA_ARRAY(reader->arena, double, spec->count);
    spec->values = values;
    for (size_t i = 0; i < spec->count; i++) {
        const struct expression *expression =
            listed ? read_expression(reader, node->items[i], scope) : formula;
        struct value index = value_integer((int64_t)i), value = {0};
        if (!expression || !reader_spend(reader, node, expression->term_count))
            return;
        const char *problem = expression_evaluate(expression, &index, &value);
        if (problem || value.kind == VALUE_TEXT) {
            reader_refuse(reader, node, "element %zu has no value: %s", i, problem ? problem : "it is text");
            return;
        }
        values[i] = value_number(value);
    }
}

const void *buffer_read(struct reader *reader, const struct node *node, struct trial *trial)
{
    struct buffer_spec *spec = ARENA_NEW(reader->arena, struct buffer_spec);
    size_t reports = reader->mistakes.reports;
    if (!read_map(reader, node, &buffer_keys))
        return spec;
    const struct node *values = node_get(node, "values"), *type = node_get(node, "type");
    if (!node_get(node, "arg") && reports == reader->mistakes.reports)
        reader_refuse(reader, node,
                      "`buffer` needs `arg`: the position of the kernel's argument, from 0, or its name");
    spec->request.kernel = read_kernel(reader, node_get(node, "kernel"));
    spec->request.argument = read_argument(reader, node_get(node, "arg"), spec->request.kernel);
    spec->type = read_type(reader, type);
    spec->tolerance = read_tolerance(reader, node_get(node, "tolerance"));
    spec->sorted = read_either(reader, node_get(node, "order"), "exact", "sorted");
    if (node_get(node, "count"))
        spec->count = (size_t)read_integer(reader, node_get(node, "count"), 1, INT32_MAX) * spec->type.lanes;
    if (node_get(node, "width"))
        spec->width = (size_t)read_integer(reader, node_get(node, "width"), 1, INT32_MAX);
    const char *filler = read_name(reader, node_get(node, "unwritten"));
    spec->unwritten = filler ? value_number(value_of_text(filler)) : NAN;
    if (filler && value_of_text(filler).kind == VALUE_TEXT)
        reader_refuse(reader, node_get(node, "unwritten"),
                      "expected the number that the harness fills it with");
    if (!type && (values || spec->tolerance.given || spec->sorted || spec->count || spec->width))
        reader_refuse(
            reader, node,
            "this needs the `type` of the elements, such as float; without one, bytes are compared");

    if (values && node_get(node, "same_as"))
        reader_refuse(reader, node_key(node, "values"), "give `values` or `same_as`, not both");
    if (values)
        read_values(reader, values, spec);
    else if (!read_same_as(reader, node_get(node, "same_as")))
        reader_need_solution(reader, node);
    trial->needs.solution = !values;
    trial->needs.buffer = &spec->request;
    return spec;
}
