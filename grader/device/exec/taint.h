#ifndef WARPGRADE_DEVICE_EXEC_TAINT_H
#define WARPGRADE_DEVICE_EXEC_TAINT_H

// Undefined values in registers and local memory: see watch.h. A warp that tracks them runs one op at a time.

#include "device/exec/warp.h"

enum flow_kind {
    FLOW_COMPUTE, // a result is undefined where any source is
    FLOW_COPY,    // the same, but it does not count as computed
    FLOW_MERGE,   // it takes parts of its sources, so it is undefined only where all that are registers are
    FLOW_SELECT,  // the first source or the second, by the third
    FLOW_AND,     // of predicates: a defined false decides
    FLOW_OR,
    FLOW_SET_BITS, // some bits of a word get values, and what is partly defined counts as defined
    FLOW_OWN,      // the handler sees to it
    FLOW_GUARD,
    FLOW_UNGUARD,
    FLOW_BRANCH,  // a control op that its first source steers
    FLOW_CONTROL, // any other; its results are defined unless the handler says otherwise
};

// What an op's results depend on, besides the rows that it reads.
enum dependence {
    DEPENDS_ON_MEMORY = 1 << 0,
    DEPENDS_ON_ANYTHING = 1 << 1, // such as other lanes, other threads or the clock
};

struct op_flow {
    enum flow_kind kind;
    enum dependence dependence;
    op_handler *careful; // runs in place of a handler that knows nothing of taint; or NULL
    uint32_t read_count, write_count;
    uint32_t rows[]; // those read, in the order of the operands, then those written
};

static inline bool flow_writes(const struct op_flow *flow, uint32_t row)
{
    for (uint32_t i = 0; i < flow->write_count; i++)
        if (flow->rows[flow->read_count + i] == row)
            return true;
    return false;
}

// Runs a chain as op->run would.
void taint_run(const struct op *op, unsigned char *frame, lane_mask mask, struct warp *warp);

// These concern the running activation, and the lanes in `mask`. Setting starts the tracking.
struct taint taint_get(const struct warp *warp, uint32_t row, lane_mask mask);
void taint_set(struct warp *warp, uint32_t row, lane_mask mask, struct taint taint);
// The same for any of the warp's activations.
struct taint taint_get_in(const struct activation *activation, uint32_t row, lane_mask mask);
void taint_set_in(struct warp *warp, struct activation *activation, uint32_t row, lane_mask mask,
                  struct taint taint);
// Tells the watchers, if any lane is undefined.
void taint_use(struct warp *warp, const struct op *op, enum undefined_use use, struct taint taint);
// Makes the lanes of all of an op's results defined.
void taint_clear_results(struct activation *activation, const struct op *op, lane_mask mask);

// One lane's bytes of local memory. Loading adds to `*taint`.
void taint_load_local(const struct warp *warp, unsigned lane, uint32_t address, uint32_t size,
                      struct taint *taint);
void taint_store_local(struct warp *warp, unsigned lane, uint32_t address, uint32_t size, struct taint taint);

static inline struct taint taint_join(struct taint a, struct taint b)
{
    return (struct taint){a.undefined | b.undefined, a.computed | b.computed,
                          a.undefined ? a.origin : b.origin};
}

static inline struct taint taint_within(struct taint taint, lane_mask mask)
{
    return (struct taint){taint.undefined & mask, taint.computed & mask, taint.origin};
}

#endif
