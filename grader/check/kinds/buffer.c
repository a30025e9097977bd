#include "check/kinds/buffer.h"

#include "base/spool.h"
#include "base/text.h"
#include "check/judgement.h"
#include "check/tolerance.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SHOWN_ELEMENTS = 3,
    PART_NUMBERS = 1 << 19, // that are in memory at once
    // Both devices fill fresh memory with this byte.
    UNWRITTEN_BYTE = 0xcd,
};

// One side of the comparison: elements in memory, or the rubric's values.
struct column {
    struct element_type type;
    const char *data;
};

static struct element_number column_at(const struct column *column, size_t index)
{
    return element_at(column->type, column->data, index);
}

static struct bytes column_part(const struct column *column, size_t from, size_t to)
{
    return (struct bytes){column->data + from * column->type.size, (to - from) * column->type.size};
}

static int compare_elements(const void *a, const void *b, void *context)
{
    const struct element_type *type = context;
    for (size_t lane = 0; lane < type->lanes; lane++) {
        struct element_number left = element_at(*type, a, lane), right = element_at(*type, b, lane);
        int order = compare_reals(left.real, right.real);
        if (order == 0 && !element_is_real(*type))
            order = (left.bits > right.bits) - (left.bits < right.bits);
        if (order != 0)
            return order;
    }
    return 0;
}

static void sort_column(struct arena *arena, struct column *column, size_t count)
{
    char *data = arena_strndup(arena, column->data, count * column->type.size);
    qsort_r(data, count / column->type.lanes, (size_t)column->type.size * column->type.lanes,
            compare_elements, &column->type);
    column->data = data;
}

// Equal for the same elements in any order, and needs no copy of them.
static uint64_t sum_of_hashes(const struct column *column, size_t count)
{
    uint64_t sum = 0, hash = 0;
    for (size_t i = 0; i < count; i++) {
        struct element_number number = column_at(column, i);
        double real = isnan(number.real) ? NAN : number.real + 0.0;
        if (element_is_real(column->type))
            memcpy(&number.bits, &real, sizeof real);
        hash = mix_bits(hash + number.bits);
        if ((i + 1) % column->type.lanes == 0) {
            sum += hash;
            hash = 0;
        }
        if ((i + 1) % PART_NUMBERS == 0)
            spool_release(column_part(column, i + 1 - PART_NUMBERS, i + 1));
    }
    return sum;
}

static bool agree(const struct buffer_spec *spec, struct element_number expected,
                  struct element_number actual)
{
    if (!element_is_real(spec->type) && !tolerance_allows_error(spec->tolerance))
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

static bool is_unwritten(const struct column *column, size_t index)
{
    for (size_t i = 0; i < column->type.size; i++)
        if ((unsigned char)column->data[index * column->type.size + i] != UNWRITTEN_BYTE)
            return false;
    return true;
}

struct comparison {
    struct arena *arena;
    const struct buffer_spec *spec;
    const char *what, *name; // "add's array c", and "c"
    bool holds_masks;        // whose bits stand for lanes
    struct column expected, actual;
    size_t count;
};

// The wrong numbers.
struct errors {
    size_t count, last, shown[SHOWN_ELEMENTS];
    size_t unwritten, added_to_filler;
};

static bool is_untouched(const struct comparison *comparison, size_t index)
{
    return column_at(&comparison->actual, index).real == comparison->spec->unwritten ||
           (comparison->spec->type.size > 1 && is_unwritten(&comparison->actual, index));
}

static void note_error(const struct comparison *comparison, size_t index, struct errors *errors)
{
    const struct buffer_spec *spec = comparison->spec;
    double wanted = column_at(&comparison->expected, index).real,
           got = column_at(&comparison->actual, index).real;
    if (errors->count < SHOWN_ELEMENTS)
        errors->shown[errors->count] = index;
    errors->count++;
    errors->last = index;
    errors->unwritten += is_untouched(comparison, index);
    double rounding = element_is_real(spec->type) ? 1e-4 * (fabs(wanted) + fabs(spec->unwritten)) : 0;
    errors->added_to_filler += fabs(got - spec->unwritten - wanted) <= rounding;
}

static struct errors find_errors(const struct comparison *comparison)
{
    const struct column *expected = &comparison->expected, *actual = &comparison->actual;
    struct errors errors = {0};
    for (size_t from = 0, to; from < comparison->count; from = to) {
        to = comparison->count - from < PART_NUMBERS ? comparison->count : from + PART_NUMBERS;
        bool same = !comparison->spec->values &&
                    bytes_equal(column_part(expected, from, to), column_part(actual, from, to));
        for (size_t i = from; !same && i < to; i++)
            if (!agree(comparison->spec, column_at(expected, i), column_at(actual, i)))
                note_error(comparison, i, &errors);
        spool_release(column_part(expected, from, to));
        spool_release(column_part(actual, from, to));
    }
    return errors;
}

static const char *describe(const struct comparison *comparison, const struct column *column, size_t index)
{
    struct arena *arena = comparison->arena;
    struct element_number number = column_at(column, index);
    struct element_type type = comparison->spec->type;
    if (element_is_real(column->type))
        return arena_printf(arena, "= %.*g", element_is_real(type) && type.size < 8 ? 9 : 17, number.real);
    if (comparison->holds_masks)
        return arena_printf(arena, "= 0x%08" PRIx64, number.bits);
    if (type.number_class == NUMBER_SIGNED)
        return arena_printf(arena, "= %" PRId64, (int64_t)number.bits);
    return arena_printf(arena, "= %" PRIu64, number.bits);
}

static const char *lanes_that_differ(const struct comparison *comparison, size_t index)
{
    uint64_t bits = column_at(&comparison->expected, index).bits ^ column_at(&comparison->actual, index).bits;
    struct strings lanes = {0};
    for (unsigned lane = 0; lane < 32; lane++)
        if (bits >> lane & 1)
            strings_add(comparison->arena, &lanes, arena_printf(comparison->arena, "%u", lane));
    return arena_printf(comparison->arena, "   (wrong in the bit%s of lane%s %s)", text_plural(lanes.count),
                        text_plural(lanes.count), strings_join(comparison->arena, lanes, ", "));
}

static void show(const struct comparison *comparison, size_t index, struct explanation *why)
{
    struct arena *arena = comparison->arena;
    const char *element = name_element(arena, comparison->spec, index);
    *ARENA_PUSH(arena, why->differences, why->difference_count) = (struct difference){
        '-', arena_printf(arena, "%s %s", element, describe(comparison, &comparison->expected, index)), 1};
    const char *got =
        is_untouched(comparison, index)
            ? arena_printf(arena, "%s was never written", element)
            : arena_printf(arena, "%s %s%s", element, describe(comparison, &comparison->actual, index),
                           comparison->holds_masks ? lanes_that_differ(comparison, index) : "");
    *ARENA_PUSH(arena, why->differences, why->difference_count) = (struct difference){'+', got, 1};
}

static struct judgement explain_errors(const struct comparison *comparison, const struct errors *errors)
{
    struct arena *arena = comparison->arena;
    const struct buffer_spec *spec = comparison->spec;
    size_t wrong = errors->count, count = comparison->count, first = errors->shown[0],
           lanes = spec->type.lanes;
    const char *span = spec->sorted                 ? ", once both sides are sorted"
                       : wrong > 1 && wrong < count ? arena_printf(arena, ", from element %zu to element %zu",
                                                                   first / lanes, errors->last / lanes)
                                                    : "";
    struct judgement judgement =
        count == 1 ? judgement_failed(arena, "The value in %s is wrong.", comparison->what)
                   : judgement_failed(arena, "In %s, %zu of %zu values %s wrong%s.%s", comparison->what,
                                      wrong, count, wrong == 1 ? "is" : "are", span,
                                      wrong > SHOWN_ELEMENTS ? " The first few follow." : "");
    judgement.mistake = arena_printf(arena, "%zu wrong values from %zu", wrong, first);
    judgement.wrong_name = arena_printf(arena, "%s[%zu]", comparison->name, first / lanes);
    judgement.wrong_size = spec->type.size;
    for (size_t i = 0; i < wrong && i < SHOWN_ELEMENTS; i++)
        show(comparison, errors->shown[i], &judgement.why);
    if (errors->unwritten == wrong) {
        judgement.why.remedy =
            "Check each thread's index, the guard, and that the launch has enough threads.";
    } else if (errors->added_to_filler == wrong) {
        judgement.why.remedy =
            arena_printf(arena, "Store the result with = rather than +=, or set the element to 0 first.\n%s",
                         judgement.why.message);
        judgement.why.message = arena_printf(arena,
                                             "The kernel reads %s before writing it: it adds to what was "
                                             "there, and the grader had filled it with %g.",
                                             comparison->name, spec->unwritten);
        judgement.mistake = "adds to the filler";
        judgement.diagnosed = true;
    }
    return judgement;
}

static struct judgement compare(struct comparison *comparison, uint64_t address)
{
    const struct buffer_spec *spec = comparison->spec;
    size_t count = comparison->count;
    if (spec->sorted && count * spec->type.size > CHECK_LARGE_BYTES) {
        if (!spec->values &&
            sum_of_hashes(&comparison->expected, count) == sum_of_hashes(&comparison->actual, count))
            return JUDGEMENT_PASSED;
        if (!spec->values && !tolerance_allows_error(spec->tolerance))
            return judgement_failed(comparison->arena,
                                    "The values in %s are not the right ones, in any order.",
                                    comparison->what);
    }
    if (spec->sorted) {
        sort_column(comparison->arena, &comparison->expected, count);
        sort_column(comparison->arena, &comparison->actual, count);
    }
    struct errors errors = find_errors(comparison);
    if (errors.count == 0)
        return JUDGEMENT_PASSED;
    struct judgement judgement = explain_errors(comparison, &errors);
    judgement.wrong_address = address && !spec->sorted ? address + errors.shown[0] * spec->type.size : 0;
    return judgement;
}

static struct judgement judge_content(const struct evidence *evidence, struct comparison *comparison)
{
    struct arena *arena = comparison->arena;
    const struct buffer_spec *spec = comparison->spec;
    const char *what = comparison->what;
    const struct captured_buffer *reference =
        spec->values ? NULL : find_buffer(evidence->solution, spec->request);
    size_t count = spec->count || !reference ? spec->count : reference->content.size / spec->type.size;
    if (!spec->values && (!reference || reference->problem))
        return judgement_ungraded(arena, "The solution gives nothing to compare %s with: %s.", what,
                                  reference              ? reference->problem
                                  : spec->request.result ? "its run has no result of that name"
                                                         : "it never launches that kernel");
    if (count == 0 || (reference && reference->content.size / spec->type.size < count))
        return judgement_ungraded(
            arena, "In the solution, %s is too small for the rubric's `type` and `count`.", what);

    const struct captured_buffer *buffer = find_buffer(evidence->seen, spec->request);
    if (!buffer || buffer->problem)
        return judgement_failed(arena, "There is no result in %s: %s.", what,
                                buffer                 ? buffer->problem
                                : spec->request.result ? "the program ended before it was complete"
                                                       : "the kernel never finished");
    if (buffer->content.size / spec->type.size < count) {
        struct judgement judgement =
            judgement_failed(arena, "The allocation of %s has %zu bytes; the result needs %zu.", what,
                             buffer->content.size, count * spec->type.size);
        judgement.why.remedy =
            "The size of an allocation is in bytes: the number of elements times sizeof one.";
        judgement.diagnosed = true;
        return judgement;
    }
    comparison->count = count;
    comparison->expected = reference ? (struct column){spec->type, reference->content.data}
                                     : (struct column){spec->values_type, spec->values};
    comparison->actual = (struct column){spec->type, buffer->content.data};
    struct judgement judgement = compare(comparison, buffer->address);
    // A right answer may well clear its array first, so zeros do not show that the host did the work.
    judgement.may_be_cleared =
        evidence->idle && bytes_are_uniform(column_part(&comparison->actual, 0, count));
    return judgement;
}

static bool holds_masks(const struct buffer_spec *spec, const char *name)
{
    return spec->type.number_class == NUMBER_UNSIGNED && spec->type.size == sizeof(uint32_t) &&
           !spec->tolerance.given &&
           (strcasestr(name, "mask") || strcasestr(name, "ballot") || strcasestr(name, "vote"));
}

static struct judgement judge_buffer(struct arena *arena, const struct evidence *evidence)
{
    const struct buffer_spec *spec = evidence->trial->spec;
    const char *result = spec->request.result, *kernel = result ? "*" : spec->request.kernel;
    const struct launch *launch = find_launch(evidence->seen, kernel);
    bool lacks_launch =
        !launch && !(result && evidence->solution && !find_launch(evidence->solution, kernel));
    if (lacks_launch && (!result || evidence->seen->launch_count))
        return explain_no_launch(arena, evidence, kernel);
    if (launch && launch->fault)
        return explain_cause(arena, evidence);
    struct comparison comparison = {arena, spec, .name = result};
    if (result) {
        comparison.what = arena_printf(arena, "the array %s", result);
    } else {
        uint32_t position = spec->request.argument;
        const char *name = parameter_name(arena, evidence, launch->kernel, position);
        comparison.name = name ? name : "the array";
        comparison.what =
            name ? arena_printf(arena, "%s's array %s", launch->kernel, name)
                 : arena_printf(arena, "argument %u of %s (counting from 0)", position, launch->kernel);
    }
    comparison.holds_masks = holds_masks(spec, comparison.name);
    struct judgement content = judge_content(evidence, &comparison);
    if (!lacks_launch)
        return with_cause(arena, evidence, content);
    struct judgement judgement = explain_no_launch(arena, evidence, kernel);
    judgement.only_lacks_launch = content.verdict == VERDICT_PASSED;
    return judgement;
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
    .needs = {.device_made = true},
    .judge = judge_buffer,
    .judges_result = true,
    .freeze = freeze_buffer,
    .names_kernel = true,
};
