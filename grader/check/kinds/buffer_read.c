#include "check/kinds/buffer.h"

#include "check/tolerance.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

const struct keys buffer_keys = KEYS("buffer", "kernel", "arg", "type", "same_as", "values", "count", "order",
                                     "tolerance", "width", "unwritten", "result");

// As a conversion in C would round it.
static double rounded_to(struct element_type type, double real)
{
    int exponent, least = type.size == 2 && type.number_class == NUMBER_FLOAT ? -13
                          : type.size == 8                                    ? DBL_MIN_EXP
                                                                              : FLT_MIN_EXP;
    frexp(real, &exponent);
    int unit = (exponent < least ? least : exponent) - element_precision(type);
    real = ldexp(nearbyint(ldexp(real, -unit)), unit);
    return fabs(real) > element_largest(type) ? copysign(INFINITY, real) : real;
}

// As a conversion in C would wrap it. Expressions are signed, so `text` supplies a uint64's upper half.
static uint64_t wrapped_to(struct element_type type, struct value value, const char *text)
{
    uint64_t bits = (uint64_t)value.integer;
    if (value.kind == VALUE_REAL) {
        char *end = NULL;
        bits = strtoull(text, &end, starts_with(text, "0x") ? 16 : 10);
        uint64_t size = (uint64_t)fmod(fabs(value.real), 0x1p64);
        bits = !*end ? bits : value.real < 0 ? -size : size;
    }
    unsigned spare = 64 - 8 * type.size;
    return type.number_class == NUMBER_SIGNED ? (uint64_t)((int64_t)(bits << spare) >> spare)
                                              : bits << spare >> spare;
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
    // Within a tolerance, a whole number may be compared with one that is not.
    bool whole = !element_is_real(spec->type) && !tolerance_allows_error(spec->tolerance);
    spec->values_type =
        (struct element_type){whole ? spec->type.number_class : NUMBER_FLOAT, 8, spec->type.lanes};
    union {
        uint64_t bits;
        double real;
    } *values = arena_array(reader->arena, spec->count, sizeof *values);
    spec->values = (const char *)values;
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
        if (whole)
            values[i].bits = wrapped_to(spec->type, value, expression->text);
        else
            values[i].real = element_is_real(spec->type) ? rounded_to(spec->type, value_number(value))
                                                         : value_number(value);
    }
}

const void *buffer_read(struct reader *reader, const struct node *node, struct trial *trial)
{
    struct buffer_spec *spec = ARENA_NEW(reader->arena, struct buffer_spec);
    size_t reports = reader->mistakes.reports;
    if (!read_map(reader, node, &buffer_keys))
        return spec;
    const struct node *values = node_get(node, "values"), *type = node_get(node, "type");
    spec->request.result = read_name(reader, node_get(node, "result"));
    if (node_get(node, "result") && (node_get(node, "arg") || node_get(node, "kernel")))
        reader_refuse(reader, node_key(node, "result"), "give `result`, or `kernel` and `arg`, not both");
    if (!node_get(node, "arg") && !node_get(node, "result") && reports == reader->mistakes.reports)
        reader_refuse(reader, node,
                      "`buffer` needs `arg`: the position of the kernel's argument, from 0, or its name; or "
                      "`result`: a name that the harness gives to warpgrade_result");
    spec->request.kernel = spec->request.result ? "" : read_kernel(reader, node_get(node, "kernel"));
    spec->request.argument = read_argument(reader, node_get(node, "arg"), spec->request.kernel);
    spec->type = read_element_type(reader, type);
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
    trial->needs.fits_any_run = !values && !(spec->count && spec->sorted);
    trial->needs.buffer = &spec->request;
    return spec;
}
