#ifndef WARPGRADE_PROTOCOL_CALL_COUNTS_H
#define WARPGRADE_PROTOCOL_CALL_COUNTS_H

// Turns calls into FRAME_CALL records. The first of each kind is recorded at once, so that it is known
// however the program ends. Its repeats are only counted, until a flush.

#include "base/buffer.h"

#include <stdint.h>

// The strings are constants, and are compared by address. `direction` and `error` may be NULL.
struct counted_call {
    const char *name, *direction, *error;
    uint64_t stream;
};

// It starts as zeros.
struct call_counts {
    struct arena *arena;
    struct map *index;
    struct call_tally **tallies;
    size_t count;
};

// Both append whole frames.
void call_counts_add(struct call_counts *counts, struct counted_call call, struct buffer *frames);
void call_counts_flush(struct call_counts *counts, struct buffer *frames);

#endif
