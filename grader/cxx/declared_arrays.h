#ifndef WARPGRADE_CXX_DECLARED_ARRAYS_H
#define WARPGRADE_CXX_DECLARED_ARRAYS_H

// The arrays that a kernel works on, as far as the source shows them.

#include "model/element_type.h"
#include "model/submission.h"

#include <stdint.h>

struct declared_array {
    const char *name;
    const char *type; // of its numbers, as a rubric spells it; NULL if it holds anything else
    struct element_type element;
    uint64_t columns;  // of a variable with two dimensions; else 0
    bool is_scalar;    // a variable with none
    uint32_t position; // of a parameter, as are the rest
    bool may_read, may_write;
};

struct kernel_arrays {
    bool found; // false for a library's kernel
    struct declared_array *pointers;
    size_t pointer_count;
};

// `kernel` is named as in a launch: "lab::scale<float>".
struct kernel_arrays kernel_arrays_find(struct arena *arena, const struct submission *sources,
                                        const char *kernel);
// A __shared__, __device__ or __constant__ variable: the kernel's own, or else any of that name.
struct declared_array declared_array_find(struct arena *arena, const struct submission *sources,
                                          const char *kernel, const char *name);

#endif
