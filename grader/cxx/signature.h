#ifndef WARPGRADE_CXX_SIGNATURE_H
#define WARPGRADE_CXX_SIGNATURE_H

// Which of a kernel's arguments may hold its results, read from the source.

#include "model/submission.h"

#include <stdint.h>

struct output_argument {
    uint32_t position;
    const char *name;
    const char *type; // as a rubric spells it
};

struct signature {
    bool found; // false for a library's kernel
    struct output_argument *outputs;
    size_t output_count;
};

// `kernel` is named as in a launch: "lab::scale<float>". An output is a pointer to numbers that the body does
// more with than read.
struct signature signature_of(struct arena *arena, const struct submission *solution, const char *kernel);

#endif
