#ifndef WARPGRADE_COURSE_SAMPLE_H
#define WARPGRADE_COURSE_SAMPLE_H

// Two runs of a solution that has no rubric yet. The second is later, and as another GPU, so that whatever
// depends on the clock or on the card shows as a difference.

#include "cxx/signature.h"
#include "grade/machine.h"

#define SAMPLE_RUNS 2

struct sample_inputs {
    struct strings arguments;
    struct source_file input; // stdin; no name if there is none
    struct source_file *files;
    size_t file_count;
};

struct sampled_kernel {
    const char *name;
    struct signature signature;
};

struct sample {
    struct sample_inputs inputs;
    struct strings libraries, flags;
    bool needs_gpu, reads_clock;
    struct observation runs[SAMPLE_RUNS];
    struct sampled_kernel *kernels; // the solution's own, in the order of their last launches
    size_t kernel_count;
};

// A solution that does not compile, crashes or meets a limit is a usage error.
bool sample_take(struct arena *arena, const struct machine *machine, const struct submission *solution,
                 const struct sample_inputs *inputs, struct sample *sample, struct error *error);

#endif
