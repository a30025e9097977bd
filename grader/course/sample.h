#ifndef WARPGRADE_COURSE_SAMPLE_H
#define WARPGRADE_COURSE_SAMPLE_H

// What runs of a solution show of it, before it has a rubric.

#include "course/cases.h"
#include "course/rounding.h"
#include "cxx/declared_arrays.h"
#include "grade/machine.h"

struct sampled_case {
    const struct run_case *given;
    // The second is later, as another GPU, and with its blocks in another order, so that whatever depends on
    // the clock, the card or the schedule shows as a difference.
    struct observation first, second;
    // These are NULL if they did not run to their end.
    const struct observation *idle; // its buffers hold what the host put there
    const struct observation *rounded[ROUNDING_COUNT];
};

struct sampled_kernel {
    const char *name;
    struct kernel_arrays arrays;
};

// An argument that holds results.
struct sampled_buffer {
    const char *kernel;
    const struct declared_array *array;
    const char *problem; // why it cannot be checked, or NULL
    size_t count;        // of its numbers, in the first case
    bool in_any_order;
    bool picks_inputs; // its few values are among the kernel's inputs, as a maximum is
    struct tolerance tolerance;
};

struct sample {
    const struct assignment *assignment;
    struct strings libraries, flags;
    struct program program;
    bool needs_gpu, reads_clock, has_functions;
    bool has_driver; // main is the instructor's
    struct sampled_case *cases;
    size_t case_count;
    const struct sampled_case *largest; // by its kernels' instructions
    // The solution's own that every answer must have too, in the order of their last launches.
    struct sampled_kernel *kernels;
    size_t kernel_count;
    struct sampled_buffer *buffers;
    size_t buffer_count;
    struct secret_input *inputs;
    size_t input_count;
    bool has_fixed_data; // some array that the kernels read is not among those

    // For further runs.
    const struct machine *machine;
    struct run_request request;
};

// A solution that does not compile, crashes or meets a limit is a usage error.
bool sample_take(struct arena *arena, const struct machine *machine, const struct assignment *assignment,
                 struct run_cases cases, struct sample *sample, struct error *error);

// A request for the case, to change and then to run.
struct run_request sample_request(struct arena *arena, const struct sample *sample,
                                  const struct sampled_case *run);
// NULL unless it runs to its end.
const struct observation *sample_try(struct arena *arena, const struct sample *sample,
                                     const struct run_request *request);
// Empty if the run has no such buffer.
struct bytes sample_content(const struct observation *run, const char *kernel, uint32_t position);
// Zeros if the run has none.
const double *sample_metrics(const struct observation *run, const char *kernel);

// Its kernel must be one of the sample's, and have that pointer.
const struct declared_array *sample_array(const struct sample *sample, const char *kernel, uint32_t position);
// Whether these bytes are as fresh device memory has them.
bool sample_is_unwritten(const char *bytes, size_t size);
// The bits in the significand of the type that the kernels compute with.
int sample_precision(const struct sample *sample);

// sample_inputs.c: chooses the arrays that can take secret values.
void sample_choose_inputs(struct arena *arena, struct sample *sample);
// sample_buffers.c: chooses the arrays to check, and then, once the inputs are chosen, their tolerances.
void sample_choose_buffers(struct arena *arena, struct sample *sample);
void sample_measure_buffers(struct sample *sample);
// Real numbers agree if they differ only as sums in another order do.
bool sample_contents_agree(struct element_type type, struct bytes a, struct bytes b, bool in_any_order);
// Whether the kernels leave real numbers in memory, and no rounding changes any.
bool sample_is_exact(const struct sample *sample, const struct sampled_case *run);
struct arithmetic sample_arithmetic(const struct sample *sample, const struct sampled_case *run,
                                    int precision, size_t values);

#endif
