// Which of the kernels' arrays can take secret values in place of the program's own. Random values within the
// range of the solution's data suit most kernels. Each choice is tried, and left out if the solution behaves
// otherwise.

#include "course/sample.h"

#include "rubric/elements.h"

#include <math.h>
#include <stdlib.h>

#define LARGEST_PLAIN_VALUE 1e15 // past this, a value stands for infinity or is a bit pattern

struct candidate {
    struct secret_input input;
    // Constant or sorted. Right answers may rely on that, if the kernel's work depends on its data at all.
    bool has_structure;
};

struct data_shape {
    size_t count;
    double least, most;
    bool rises, falls;
};

static struct data_shape shape_of(struct element_type type, struct bytes content)
{
    struct data_shape shape = {.least = INFINITY, .most = -INFINITY};
    double previous = NAN;
    for (size_t i = 0; i < content.size / type.size; i++) {
        if (sample_is_unwritten(content.data + i * type.size, type.size))
            continue;
        double value = element_at(type, content.data, i).real;
        shape = (struct data_shape){shape.count + 1, fmin(shape.least, value), fmax(shape.most, value),
                                    shape.rises || value > previous, shape.falls || value < previous};
        previous = value;
    }
    return shape;
}

// As the rubric will spell it.
static double shortened(struct arena *arena, struct element_type type, double value)
{
    return element_is_real(type) ? strtod(arena_printf(arena, "%.7g", value), NULL) : value;
}

// An array of one value is an input only if that is no start for a sum, a minimum or a count.
static bool make_candidate(struct arena *arena, const char *kernel, const struct declared_array *array,
                           struct data_shape shape, bool is_written, struct candidate *candidate)
{
    struct element_type type = {array->element.number_class, array->element.size, 1};
    bool is_constant = shape.least == shape.most;
    if (fmax(-shape.least, shape.most) > LARGEST_PLAIN_VALUE ||
        (is_constant && (shape.count == 1 || (is_written && !element_is_real(type)))))
        return false;
    if (is_constant) {
        double other = element_is_real(type) ? shape.least / 2 : 0;
        shape.least = fmin(shape.least, other);
        shape.most = fmax(shape.most, other);
    }
    *candidate = (struct candidate){{kernel, array->position, type, shortened(arena, type, shape.least),
                                     shortened(arena, type, shape.most)},
                                    !(shape.rises && shape.falls)};
    return candidate->input.least < candidate->input.most;
}

// Copies that come between a kernel's launches would replace some of the values, and students may split work
// otherwise.
static bool gets_data_in_parts(const struct observation *run, const struct sampled_kernel *kernel,
                               size_t arrays)
{
    uint64_t launches = 0, copies = 0;
    for (size_t i = 0; i < run->launch_count; i++)
        launches += strcmp(run->launches[i].kernel, kernel->name) == 0;
    for (size_t i = 0; i < run->call_count; i++)
        if (run->calls[i].direction && strcmp(run->calls[i].direction, "HostToDevice") == 0 &&
            !strstr(run->calls[i].name, "Symbol"))
            copies += run->calls[i].count;
    return launches > 1 && copies > arrays;
}

// Where an output starts as a copy of an input, one right answer leaves the edges alone and another copies
// them.
static bool has_twin(const struct observation *idle, const struct sampled_kernel *kernel,
                     const struct declared_array *array)
{
    for (size_t i = 0; i < kernel->arrays.pointer_count; i++) {
        const struct declared_array *other = &kernel->arrays.pointers[i];
        if (other != array && other->may_write && !other->may_read &&
            bytes_equal(sample_content(idle, kernel->name, other->position),
                        sample_content(idle, kernel->name, array->position)))
            return true;
    }
    return false;
}

// With several cases, whole numbers may be indices, whose range differs from one to the next.
static size_t find_candidates(struct arena *arena, struct sample *sample, const struct sampled_case *run,
                              struct candidate **found)
{
    size_t count = 0;
    for (const struct sampled_kernel *kernel = sample->kernels;
         kernel < sample->kernels + sample->kernel_count; kernel++) {
        for (size_t i = 0; i < kernel->arrays.pointer_count; i++) {
            const struct declared_array *array = &kernel->arrays.pointers[i];
            struct bytes before = sample_content(run->idle, kernel->name, array->position);
            struct data_shape shape = array->type ? shape_of(array->element, before) : (struct data_shape){0};
            bool is_written =
                !bytes_equal(before, sample_content(&run->first, kernel->name, array->position));
            if (!array->may_read || (array->type && (!shape.count || (shape.least == 0 && shape.most == 0))))
                continue;
            struct candidate candidate;
            if (array->type && (sample->case_count == 1 || element_is_real(array->element)) &&
                !has_twin(run->idle, kernel, array) &&
                !gets_data_in_parts(&run->first, kernel, sample->request.buffer_count) &&
                make_candidate(arena, kernel->name, array, shape, is_written, &candidate))
                *ARENA_PUSH(arena, *found, count) = candidate;
            else
                sample->has_fixed_data |= shape.count != 1;
        }
    }
    return count;
}

static size_t count_faults(const struct observation *run)
{
    size_t faults = 0;
    for (size_t i = 0; i < run->finding_count; i++)
        faults += !run->findings[i].advice && run->findings[i].kind != FINDING_LEAK;
    return faults;
}

static size_t count_non_finite(struct element_type type, struct bytes content)
{
    size_t count = 0;
    for (size_t i = 0; element_is_real(type) && i < content.size / type.size; i++)
        count += !isfinite(element_at(type, content.data, i).real);
    return count;
}

static bool did_same_work(const struct sample *sample, const struct observation *a,
                          const struct observation *b)
{
    static const enum metric signs[] = {METRIC_INSTRUCTIONS, METRIC_SECTORS_PER_LOAD,
                                        METRIC_SECTORS_PER_STORE, METRIC_BANK_CONFLICTS};
    for (size_t k = 0; k < sample->kernel_count; k++)
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            if (sample_metrics(a, sample->kernels[k].name)[signs[i]] !=
                sample_metrics(b, sample->kernels[k].name)[signs[i]])
                return false;
    return true;
}

static bool results_hold_up(const struct sample *sample, const struct observation *plain,
                            const struct observation *secret, const struct observation *reversed)
{
    for (const struct sampled_buffer *buffer = sample->buffers;
         buffer < sample->buffers + sample->buffer_count; buffer++) {
        struct element_type type = buffer->array->element;
        struct bytes before = sample_content(plain, buffer->kernel, buffer->array->position);
        struct bytes now = sample_content(secret, buffer->kernel, buffer->array->position);
        if (!buffer->problem &&
            (now.size != before.size || count_non_finite(type, now) > count_non_finite(type, before) ||
             !sample_contents_agree(type, now,
                                    sample_content(reversed, buffer->kernel, buffer->array->position),
                                    buffer->in_any_order)))
            return false;
    }
    return true;
}

static bool solution_takes(const struct sample *sample, const struct sampled_case *run,
                           const struct candidate *candidates, size_t count)
{
    struct arena *arena = arena_new();
    struct secret_input *inputs = ARENA_ARRAY(arena, struct secret_input, count);
    bool has_structure = false;
    for (size_t i = 0; i < count; i++) {
        inputs[i] = candidates[i].input;
        has_structure |= candidates[i].has_structure;
    }
    struct run_request request = sample_request(arena, sample, run);
    request.options = (struct run_options){inputs, count, .seed = 1, .schedule = SCHEDULE_REVERSED};
    const struct observation *plain = &run->first, *reversed = sample_try(arena, sample, &request);
    request.options.schedule = SCHEDULE_FORWARD;
    request.findings = request.metrics = true;
    const struct observation *secret = reversed ? sample_try(arena, sample, &request) : NULL;
    // A program may stop at its own test's failure, and so launch less.
    bool takes = secret && !secret->input_problem && secret->launch_count == plain->launch_count &&
                 count_faults(secret) <= count_faults(plain) &&
                 results_hold_up(sample, plain, secret, reversed) &&
                 (!has_structure || did_same_work(sample, plain, secret));
    arena_free(arena);
    return takes;
}

// Data from a file is the instructor's choice, and the same for every student.
void sample_choose_inputs(struct arena *arena, struct sample *sample)
{
    const struct sampled_case *largest = sample->largest;
    bool can_try = !sample->request.gpu, has_results = false;
    for (const struct sampled_case *run = sample->cases; run < sample->cases + sample->case_count; run++) {
        can_try &= run->idle && !run->given->file_count && !run->given->input.file.name;
    }
    for (size_t i = 0; i < sample->buffer_count; i++)
        has_results |= !sample->buffers[i].problem;
    struct candidate *candidates = NULL;
    size_t count = can_try && has_results ? find_candidates(arena, sample, largest, &candidates) : 0,
           kept = 0;
    if (count && solution_takes(sample, largest, candidates, count))
        kept = count;
    for (size_t i = kept; count > 1 && i < count; i++) {
        candidates[kept] = candidates[i];
        kept += solution_takes(sample, largest, candidates, kept + 1);
    }
    sample->has_fixed_data |= kept < count;
    for (size_t i = 0; i < kept; i++)
        *ARENA_PUSH(arena, sample->inputs, sample->input_count) = candidates[i].input;
}
