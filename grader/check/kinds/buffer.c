#include "check/kinds/buffer.h"

#include "check/judgement.h"
#include "check/tolerance.h"
#include "cxx/functions.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SHOWN_ELEMENTS = 3,
    // Both devices fill fresh memory with this byte.
    UNWRITTEN_BYTE = 0xcd,
};

struct number {
    double real;
    uint64_t bits; // an integer's, sign-extended: a double cannot tell all of them apart
};

static double half_value(uint64_t bits)
{
    int exponent = (bits >> 10) & 31;
    double fraction = (double)(bits & 1023);
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static bool is_real(struct element_type type)
{
    return type.number_class == NUMBER_FLOAT || type.number_class == NUMBER_BFLOAT;
}

static struct number number_at(struct element_type type, const char *data, size_t index)
{
    struct number number = {0};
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

// One side of the comparison: elements in memory, or the rubric's values.
struct column {
    struct element_type type;
    const char *data;
    const double *values;
};

static struct number column_at(const struct column *column, size_t index)
{
    if (!column->values)
        return number_at(column->type, column->data, index);
    double value = column->values[index];
    bool is_single = column->type.number_class == NUMBER_FLOAT && column->type.size == sizeof(float);
    return (struct number){is_single && fabs(value) <= FLT_MAX ? (float)value : value, 0};
}

static int compare_values(const void *a, const void *b)
{
    return compare_reals(*(const double *)a, *(const double *)b);
}

static int compare_elements(const void *a, const void *b, void *context)
{
    const struct element_type *type = context;
    for (size_t lane = 0; lane < type->lanes; lane++) {
        struct number left = number_at(*type, a, lane), right = number_at(*type, b, lane);
        int order = compare_reals(left.real, right.real);
        if (order == 0 && !is_real(*type))
            order = (left.bits > right.bits) - (left.bits < right.bits);
        if (order != 0)
            return order;
    }
    return 0;
}

static void sort_column(struct arena *arena, struct column *column, size_t count)
{
    if (column->values) {
        double *values = memcpy(ARENA_ARRAY(arena, double, count), column->values, count * sizeof *values);
        qsort(values, count, sizeof *values, compare_values);
        column->values = values;
        return;
    }
    char *data = arena_strndup(arena, column->data, count * column->type.size);
    qsort_r(data, count / column->type.lanes, (size_t)column->type.size * column->type.lanes,
            compare_elements, &column->type);
    column->data = data;
}

static bool agree(const struct buffer_spec *spec, struct number expected, struct number actual)
{
    if (!is_real(spec->type) && !spec->values && !spec->tolerance.given)
        return expected.bits == actual.bits;
    return tolerance_accepts(spec->tolerance, expected.real, actual.real);
}

static const char *name_element(struct arena *arena, const struct buffer_spec *spec, size_t index)
{
    size_t element = index / spec->type.lanes;
    const char *lane =
        spec->type.lanes > 1 ? arena_printf(arena, ".%c", "xyzw"[index % spec->type.lanes]) : "";
    if (spec->width)
        return arena_printf(arena, "row %zu, column %zu%s", element / spec->width, element % spec->width,
                            lane);
    return arena_printf(arena, "[%zu]%s", element, lane);
}

static const char *describe(struct arena *arena, const struct buffer_spec *spec, struct number number)
{
    if (is_real(spec->type) || number.bits == 0)
        return arena_printf(arena, "= %.*g", is_real(spec->type) && spec->type.size < 8 ? 9 : 17,
                            number.real);
    if (spec->type.number_class == NUMBER_SIGNED)
        return arena_printf(arena, "= %" PRId64, (int64_t)number.bits);
    return arena_printf(arena, "= %" PRIu64, number.bits);
}

static bool is_unwritten(const struct column *column, size_t index)
{
    for (size_t i = 0; i < column->type.size; i++)
        if ((unsigned char)column->data[index * column->type.size + i] != UNWRITTEN_BYTE)
            return false;
    return true;
}

static void show(struct arena *arena, struct explanation *why, char sign, const char *element,
                 const char *words)
{
    *ARENA_PUSH(arena, why->differences, why->difference_count) =
        (struct difference){sign, arena_printf(arena, "%s %s", element, words), 1};
}

static struct judgement compare(struct arena *arena, const struct buffer_spec *spec, const char *what,
                                const struct column *expected, const struct column *actual, size_t count)
{
    struct explanation why = {0};
    size_t wrong = 0, unwritten = 0, first = 0, last = 0, lanes = spec->type.lanes;
    for (size_t i = 0; i < count; i++) {
        struct number wanted = column_at(expected, i), got = column_at(actual, i);
        if (agree(spec, wanted, got))
            continue;
        bool untouched = got.real == spec->unwritten || (spec->type.size > 1 && is_unwritten(actual, i));
        if (wrong < SHOWN_ELEMENTS) {
            show(arena, &why, '-', name_element(arena, spec, i), describe(arena, spec, wanted));
            show(arena, &why, '+', name_element(arena, spec, i),
                 untouched ? "was never written" : describe(arena, spec, got));
        }
        first = wrong++ ? first : i;
        last = i;
        unwritten += untouched;
    }
    if (wrong == 0)
        return JUDGEMENT_PASSED;
    const char *span = spec->sorted                 ? ", once both sides are sorted"
                       : wrong > 1 && wrong < count ? arena_printf(arena, ", from element %zu to element %zu",
                                                                   first / lanes, last / lanes)
                                                    : "";
    why.message = count == 1 ? arena_printf(arena, "The value in %s is wrong.", what)
                             : arena_printf(arena, "In %s, %zu of %zu values %s wrong%s.%s", what, wrong,
                                            count, wrong == 1 ? "is" : "are", span,
                                            wrong > SHOWN_ELEMENTS ? " The first few follow." : "");
    if (unwritten == wrong)
        why.remedy = "Check each thread's index, the guard, and that the launch has enough threads.";
    return (struct judgement){VERDICT_FAILED, why,
                              arena_printf(arena, "%zu wrong values from %zu", wrong, first)};
}

static const struct captured_buffer *find_buffer(const struct observation *seen,
                                                 struct buffer_request request)
{
    for (size_t i = 0; i < seen->buffer_count; i++)
        if (seen->buffers[i].argument == request.argument &&
            strcmp(seen->buffers[i].kernel, request.kernel) == 0)
            return &seen->buffers[i];
    return NULL;
}

static struct judgement judge_content(struct arena *arena, const struct evidence *evidence, const char *what)
{
    const struct buffer_spec *spec = evidence->trial->spec;
    const struct captured_buffer *reference =
        spec->values ? NULL : find_buffer(evidence->solution, spec->request);
    size_t count = spec->count || !reference ? spec->count : reference->content.size / spec->type.size;
    if (!spec->values && (!reference || reference->problem))
        return judgement_ungraded(arena, "The solution gives nothing to compare %s with: %s.", what,
                                  reference ? reference->problem : "it never launches that kernel");
    if (count == 0 || (reference && reference->content.size / spec->type.size < count))
        return judgement_ungraded(
            arena, "In the solution, %s is too small for the rubric's `type` and `count`.", what);

    const struct captured_buffer *buffer = find_buffer(evidence->seen, spec->request);
    if (!buffer || buffer->problem)
        return judgement_failed(arena, "There is no result in %s: %s.", what,
                                buffer ? buffer->problem : "the kernel never finished");
    if (buffer->content.size / spec->type.size < count) {
        struct judgement judgement =
            judgement_failed(arena, "The allocation of %s has %zu bytes; the result needs %zu.", what,
                             buffer->content.size, count * spec->type.size);
        judgement.why.remedy =
            "The size of an allocation is in bytes: the number of elements times sizeof one.";
        return judgement;
    }
    struct column expected = {spec->type, reference ? reference->content.data : NULL, spec->values};
    struct column actual = {spec->type, buffer->content.data, NULL};
    if (spec->sorted) {
        sort_column(arena, &expected, count);
        sort_column(arena, &actual, count);
    }
    return compare(arena, spec, what, &expected, &actual, count);
}

static struct judgement judge_buffer(struct arena *arena, const struct evidence *evidence)
{
    const struct buffer_spec *spec = evidence->trial->spec;
    const struct launch *launch = find_launch(evidence->seen, spec->request.kernel);
    if (!launch)
        return explain_no_launch(arena, evidence, spec->request.kernel);
    if (launch->fault)
        return explain_cause(arena, evidence);
    const struct submission *submission = evidence->submission;
    struct strings names =
        functions_parameters(arena, submission->files, submission->file_count, launch->kernel);
    uint32_t position = spec->request.argument;
    const char *what =
        position < names.count && *names.items[position]
            ? arena_printf(arena, "%s's array %s", launch->kernel, names.items[position])
            : arena_printf(arena, "argument %u of %s (counting from 0)", position, launch->kernel);
    return with_cause(arena, evidence, judge_content(arena, evidence, what));
}

static void freeze_buffer(const struct trial *trial, const struct observation *whole,
                          struct observation *kept)
{
    (void)trial;
    kept->buffers = whole->buffers;
    kept->buffer_count = whole->buffer_count;
}

const struct check_kind buffer_check = {
    .name = "buffer",
    .keys = &buffer_keys,
    .read = buffer_read,
    .judge = judge_buffer,
    .freeze = freeze_buffer,
    .names_kernel = true,
};
