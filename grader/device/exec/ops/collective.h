#ifndef WARPGRADE_DEVICE_EXEC_OPS_COLLECTIVE_H
#define WARPGRADE_DEVICE_EXEC_OPS_COLLECTIVE_H

// Instructions that a warp's lanes run together.

#include "device/exec/taint.h"

// The op's rows, and its kind in the place of one.
enum {
    COLLECTIVE_RESULT,
    COLLECTIVE_FLAG, // a second result, always a predicate
    COLLECTIVE_VALUE,
    COLLECTIVE_OFFSET, // a shuffle's
    COLLECTIVE_BOUNDS,
    COLLECTIVE_MEMBERS,
    COLLECTIVE_KIND,
};

// A kind is its family's bit, plus a number within the family.
enum collective_kind {
    ANY_SHUFFLE = 1 << 4,
    SHUFFLE_UP,
    SHUFFLE_DOWN,
    SHUFFLE_BUTTERFLY,
    SHUFFLE_INDEX,
    ANY_VOTE = 1 << 5,
    VOTE_ALL,
    VOTE_ANY,
    VOTE_UNIFORM,
    VOTE_BALLOT,
    ANY_MATCH = 1 << 6,
    MATCH_ANY,
    MATCH_ALL,
    ANY_REDUCE = 1 << 7,
    REDUCE_ADD,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_AND,
    REDUCE_OR,
    REDUCE_XOR,
    REDUCE_SIGNED_MIN,
    REDUCE_SIGNED_MAX,
    ELECT = 1 << 8,
    ANY_WAIT = 1 << 9, // these have no value and no result
    SYNC_WARP,
    GATHER, // before a matrix instruction
};

// The control op that runs any of them, or waits for missing lanes.
SIMD_DECLARE(op_handler *, collective_handler, (void));
// Computes the results for lanes that are all there. From the taint of the value, it gives that of the
// result.
SIMD_DECLARE(struct taint, collective_run, (OP_PARAMETERS, struct taint value));

// Only a shuffle carries taint from its value to its result.
struct taint collective_value_taint(const struct activation *activation, const struct op *op,
                                    lane_mask lanes);
void collective_taint_results(struct warp *warp, struct activation *activation, const struct op *op,
                              lane_mask lanes, struct taint taint);

#endif
