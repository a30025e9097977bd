#ifndef WARPGRADE_PROTOCOL_SECRET_VALUES_H
#define WARPGRADE_PROTOCOL_SECRET_VALUES_H

// The values of secret inputs, and which bytes an argument stands for. Both devices use these, and so agree.

#include "base/arena.h"
#include "model/run_options.h"

// A rubric's inputs are numbered from 0, and the calls of warpgrade_input from this.
#define SECRET_FIRST_CALL (UINT64_C(1) << 32)

struct secret_series {
    uint64_t seed, number;
    struct element_type type; // its lanes count as elements
    double least, most;
};

bool secret_series_is_valid(const struct secret_series *series);
// A value depends only on the series and its index, so a buffer of any length begins alike.
void secret_series_fill(const struct secret_series *series, uint64_t first, size_t count, void *into);

// The sentence of a FRAME_INPUT_PROBLEM. `input` is NULL for a call of warpgrade_input.
const char *secret_input_problem(struct arena *arena, const struct secret_input *input, const char *why);
#define SECRET_EMPTY_RANGE "its type has no value from its minimum to its maximum"
#define SECRET_NEVER_RAN "that kernel never ran"

struct address_span {
    uint64_t address, size;
};

// A program with streams may send its array in chunks, and launch after each. So a copy from the host that
// brings a later part of a filled input for the first time gets the secret values too. This is that part of
// `copied`, in whole elements, or nothing. `sent_until` is the end of the earlier copies into the allocation.
struct address_span secret_late_chunk(struct address_span input, unsigned element_size,
                                      struct address_span copied, uint64_t sent_until);

// The part of an allocation that one of a launch's pointers stands for. It is all of it, unless other
// `pointers` of that launch show that the program keeps several arrays there.
struct address_span argument_span(struct address_span allocation, uint64_t pointer, const uint64_t *pointers,
                                  size_t count);

#endif
