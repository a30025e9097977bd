// Which of the kernels' arrays hold results that a rubric can check, and how closely.

#include "course/sample.h"

#include "check/tolerance.h"
#include "rubric/elements.h"

#include <stdlib.h>

// Of the largest value. Two runs that differ by more did not only add in another order.
#define ORDER_NOISE 1e-3

enum {
    MOST_MEASURED = 1 << 16, // values of one buffer in one run
    FEW_VALUES = 8,          // too few for one draw of the inputs to show their usual size
    DRAWS_FOR_FEW = 4,
};

static int compare_values(const void *a, const void *b, void *type)
{
    return compare_reals(element_at(*(struct element_type *)type, a, 0).real,
                         element_at(*(struct element_type *)type, b, 0).real);
}

static struct bytes sorted(struct arena *arena, struct element_type type, struct bytes content)
{
    char *copy = arena_strndup(arena, content.data, content.size);
    qsort_r(copy, content.size / type.size, type.size, compare_values, &type);
    return (struct bytes){copy, content.size};
}

bool sample_contents_agree(struct element_type type, struct bytes a, struct bytes b, bool in_any_order)
{
    struct arena *arena = arena_new();
    a = in_any_order ? sorted(arena, type, a) : a;
    b = in_any_order ? sorted(arena, type, b) : b;
    double largest = 0, moved = 0;
    bool may_agree = a.size == b.size && element_is_real(type);
    for (size_t i = 0; may_agree && i < a.size / type.size; i++) {
        double left = element_at(type, a.data, i).real, right = element_at(type, b.data, i).real;
        if (memcmp(a.data + i * type.size, b.data + i * type.size, type.size) == 0)
            continue;
        may_agree = isfinite(left) && isfinite(right);
        largest = fmax(largest, fabs(left));
        moved = fmax(moved, fabs(left - right));
    }
    bool agree = bytes_equal(a, b) || (may_agree && moved <= ORDER_NOISE * largest);
    arena_free(arena);
    return agree;
}

static struct bytes content_of(const struct observation *run, const struct sampled_buffer *buffer)
{
    return sample_content(run, buffer->kernel, buffer->array->position);
}

// False if no kernel changes it.
static bool study_buffer(const struct sample *sample, struct sampled_buffer *buffer)
{
    struct element_type type = buffer->array->element;
    bool changes = false;
    buffer->count = content_of(&sample->cases[0].first, buffer).size / type.size;
    for (const struct sampled_case *run = sample->cases; run < sample->cases + sample->case_count; run++) {
        struct bytes first = content_of(&run->first, buffer), second = content_of(&run->second, buffer);
        changes |= !first.size || !bytes_equal(first, content_of(run->idle, buffer));
        if (first.size < type.size)
            buffer->problem = "it could not be read in every run";
        else if (sample_contents_agree(type, first, second, false))
            continue;
        else if (type.lanes == 1 && sample_contents_agree(type, first, second, true))
            buffer->in_any_order = true;
        else
            buffer->problem = "it differs from run to run";
    }
    return changes;
}

void sample_choose_buffers(struct arena *arena, struct sample *sample)
{
    for (const struct sampled_kernel *kernel = sample->kernels;
         kernel < sample->kernels + sample->kernel_count; kernel++) {
        for (size_t i = 0; i < kernel->arrays.pointer_count; i++) {
            struct sampled_buffer buffer = {.kernel = kernel->name, .array = &kernel->arrays.pointers[i]};
            if (buffer.array->type && buffer.array->may_write && study_buffer(sample, &buffer))
                *ARENA_PUSH(arena, sample->buffers, sample->buffer_count) = buffer;
        }
    }
}

// One set of inputs, worked out in several ways.
struct variants {
    const struct observation *nearest, *reversed, *rounded[ROUNDING_COUNT];
};

static struct variants run_with_inputs(struct arena *arena, const struct sample *sample,
                                       const struct sampled_case *run, uint32_t seed)
{
    struct run_request request = sample_request(arena, sample, run);
    request.options = (struct run_options){sample->inputs, sample->input_count, .seed = seed};
    struct variants variants = {.nearest = sample_try(arena, sample, &request)};
    for (enum rounding_way way = 0; way < ROUNDING_COUNT && run->rounded[way]; way++) {
        struct program rounded = rounding_apply(arena, &sample->program, way);
        struct run_request other = request;
        other.program = &rounded;
        variants.rounded[way] = sample_try(arena, sample, &other);
    }
    return variants;
}

// Of a large buffer it takes a stretch at a time, and of each the value that moved most.
static void add_values(struct arena *arena, const struct sampled_buffer *buffer,
                       const struct variants *variants, struct value_spread *spread)
{
    struct element_type type = buffer->array->element;
    struct bytes values = content_of(variants->nearest, buffer);
    struct bytes others[] = {content_of(variants->rounded[ROUNDING_UP], buffer),
                             content_of(variants->rounded[ROUNDING_DOWN], buffer),
                             content_of(buffer->in_any_order ? NULL : variants->reversed, buffer)};
    size_t count = values.size / type.size, stretch = count / MOST_MEASURED + 1;
    double value = NAN, moved = -1;
    for (size_t i = 0; i < count; i++) {
        double own = element_at(type, values.data, i).real, own_moved = 0;
        for (size_t k = 0; k < COUNT_OF(others); k++)
            if (others[k].size == values.size)
                own_moved = fmax(own_moved, fabs(element_at(type, others[k].data, i).real - own));
        if (own_moved > moved && !sample_is_unwritten(values.data + i * type.size, type.size)) {
            value = own;
            moved = own_moved;
        }
        if ((i + 1) % stretch == 0 || i + 1 == count) {
            spread_add(arena, spread, value, moved);
            value = NAN;
            moved = -1;
        }
    }
}

static bool is_among_inputs(const struct sample *sample, const struct sampled_buffer *buffer,
                            const struct observation *run)
{
    struct element_type type = buffer->array->element;
    struct bytes values = content_of(run, buffer);
    for (size_t i = 0; values.size >= type.size && i < sample->input_count; i++) {
        struct bytes input = sample_content(run, sample->inputs[i].kernel, sample->inputs[i].argument);
        if (memmem(input.data, input.size, values.data, type.size))
            return true;
    }
    return false;
}

struct arithmetic sample_arithmetic(const struct sample *sample, const struct sampled_case *run,
                                    int precision, size_t values)
{
    struct arithmetic arithmetic = {.precision = precision,
                                    .is_measured = run->rounded[ROUNDING_UP] && run->rounded[ROUNDING_DOWN] &&
                                                   !rounding_misses_some(&sample->program),
                                    .has_functions = sample->has_functions || sample->request.gpu,
                                    .depth = 1};
    double accesses = 0;
    for (size_t i = 0; i < run->first.metric_count; i++) {
        const double *metrics = run->first.metrics[i].values;
        accesses += metrics[METRIC_THREAD_SHARE] > 0
                        ? metrics[METRIC_THREAD_ACCESSES] / metrics[METRIC_THREAD_SHARE]
                        : 0;
        arithmetic.depth += metrics[METRIC_THREAD_ACCESSES];
    }
    arithmetic.terms = fmax(1, accesses / fmax(1, (double)values));
    return arithmetic;
}

static void measure_case(struct sample *sample, const struct sampled_case *run, bool has_few)
{
    struct arena *arena = arena_new();
    struct value_spread *spreads = ARENA_ARRAY(arena, struct value_spread, sample->buffer_count);
    for (uint32_t draw = 1; draw <= (sample->input_count && has_few ? DRAWS_FOR_FEW : 1); draw++) {
        struct variants plain = {
            &run->first, &run->second, {run->rounded[ROUNDING_UP], run->rounded[ROUNDING_DOWN]}};
        struct variants variants = sample->input_count ? run_with_inputs(arena, sample, run, draw) : plain;
        for (size_t i = 0; i < sample->buffer_count; i++) {
            struct sampled_buffer *buffer = &sample->buffers[i];
            if (element_is_real(buffer->array->element))
                add_values(arena, buffer, &variants, &spreads[i]);
            buffer->picks_inputs = (draw == 1 || buffer->picks_inputs) && buffer->count <= FEW_VALUES &&
                                   is_among_inputs(sample, buffer, variants.nearest);
        }
    }
    for (size_t i = 0; i < sample->buffer_count; i++) {
        struct sampled_buffer *buffer = &sample->buffers[i];
        struct element_type type = buffer->array->element;
        if (!element_is_real(type))
            continue;
        struct arithmetic arithmetic = sample_arithmetic(sample, run, element_precision(type),
                                                         content_of(&run->first, buffer).size / type.size);
        arithmetic.is_random = sample->input_count > 0;
        buffer->tolerance = tolerance_join(buffer->tolerance, spread_tolerance(&spreads[i], &arithmetic));
    }
    arena_free(arena);
}

void sample_measure_buffers(struct sample *sample)
{
    bool has_few = false, has_reals = false;
    for (size_t i = 0; i < sample->buffer_count; i++) {
        has_few |= sample->buffers[i].count <= FEW_VALUES;
        has_reals |= element_is_real(sample->buffers[i].array->element);
    }
    for (size_t i = 0; (has_few || has_reals) && i < sample->case_count; i++)
        measure_case(sample, &sample->cases[i], has_few);
}

bool sample_is_exact(const struct sample *sample, const struct sampled_case *run)
{
    bool has_reals = false;
    for (const struct sampled_buffer *buffer = sample->buffers;
         buffer < sample->buffers + sample->buffer_count; buffer++) {
        has_reals |= element_is_real(buffer->array->element);
        for (size_t way = 0; way < ROUNDING_COUNT; way++)
            if (!bytes_equal(content_of(&run->first, buffer), content_of(run->rounded[way], buffer)))
                return false;
    }
    return has_reals;
}
