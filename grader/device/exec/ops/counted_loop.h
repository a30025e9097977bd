#ifndef WARPGRADE_DEVICE_EXEC_OPS_COUNTED_LOOP_H
#define WARPGRADE_DEVICE_EXEC_OPS_COUNTED_LOOP_H

// A counted loop has no branch inside and only loads and computes, like `sum += a[i] * b[i]`. Its counter and
// its addresses move by the same amount in every lane and every round, so each is kept as one scalar. Its
// loads are checked once for many rounds. A shortcut at its head does all rounds but the last in that way,
// and leaves whatever it cannot vouch for to the ordinary ops.

#include "device/exec/ops/access.h"
#include "device/exec/ops/branch.h"

enum {
    COUNTED_MOST_OPS = 128,
    COUNTED_MOST_GAUGES = 48,
    COUNTED_MOST_COUNTERS = 16,
};

enum gauge_kind {
    GAUGE_ADDRESS, // of a load, which must stay within its allocation
    GAUGE_INDEX,   // which is made wider, and so must not wrap
    GAUGE_COUNT,   // which the loop's branch compares with the next gauge
    GAUGE_BOUND,
};

// A value in the loop that is measured in two rounds, to learn its step.
struct gauge {
    enum gauge_kind kind;
    uint32_t row;
    bool is_wide, is_signed;
    uint32_t reader;       // among the loop's ordinary ops
    uint32_t probe, fetch; // among `probing` and `rounds`
};

struct counted_loop {
    struct gauge gauges[COUNTED_MOST_GAUGES];          // the count and its bound come first
    struct row_extent counters[COUNTED_MOST_COUNTERS]; // the registers to which each round adds the same
    uint32_t gauge_count, counter_count;
    enum relation relation; // under which it goes round again
    uint32_t cost;          // instructions in a round
    // The first computes only the gauges and counters, and the second all but what only those need.
    struct op *probing, *rounds;
    uint32_t probing_count, round_count;
};

SIMD_DECLARE(op_handler *, counted_loop_handler, (void));

#endif
