#ifndef WARPGRADE_DEVICE_WATCH_ESTIMATE_STRAIGHT_RUN_H
#define WARPGRADE_DEVICE_WATCH_ESTIMATE_STRAIGHT_RUN_H

// What a stretch of instructions with no branch, barrier or call inside it costs a warp, as far as that does
// not depend on addresses. ptxas is taken to move each load as early as it may.

#include "device/watch/code.h"
#include "device/watch/estimate/costs.h"

enum atomic_style {
    ATOMIC_PLAIN,
    ATOMIC_FLOAT,
    ATOMIC_COMBINED, // ptxas makes one of it for the warp, if all lanes use one address
    ATOMIC_COUNTING, // adds 1, which shared memory combines for any addresses
};

// A load, store or atomic that will come as an event.
struct planned_access {
    uint32_t site;
    enum access_kind kind;
    enum ptx_space space;
    enum atomic_style style;
    bool is_awaited;
    uint8_t round;           // loads of one round are in flight together
    uint8_t width, position; // among neighbours in shared memory that ptxas may load or store as one
};

struct line_costs {
    uint32_t site;
    struct costs costs;
};

struct straight_run {
    struct costs costs; // with every load served by the L1 cache
    struct line_costs *lines;
    size_t line_count;
    struct planned_access *accesses;
    size_t access_count;
    // The estimate's own:
    uint64_t times;
    struct straight_run *next;
};

void straight_runs_mark(struct code *code);

#endif
