#ifndef WARPGRADE_MODEL_METRICS_H
#define WARPGRADE_MODEL_METRICS_H

#include "model/place.h"

#include <stddef.h>

// Each name is at once a rubric's variable and a JSON field. Counts are totals over a kernel's launches, and
// count warp instructions; but atomics count each thread's, barriers each block's, and bank conflicts the
// extra passes over shared memory. Registers, spills and shared bytes are the most of any launch. Occupancy
// is the least, and like idle lanes runs from 0 to 1. Sectors per request are 0 when there was no request.
#define METRICS(X)                                                                           \
    X(LAUNCHES, launches, "launches")                                                        \
    X(REGISTERS, registers, "registers for each thread")                                     \
    X(SPILL_BYTES, spill_bytes, "bytes spilled from registers")                              \
    X(SHARED_BYTES, shared_bytes, "shared bytes for each block")                             \
    X(OCCUPANCY, occupancy, "theoretical occupancy")                                         \
    X(INSTRUCTIONS, instructions, "warp instructions")                                       \
    X(GLOBAL_LOADS, global_loads, "global load requests")                                    \
    X(GLOBAL_STORES, global_stores, "global store requests")                                 \
    X(SECTORS_PER_LOAD, sectors_per_load, "sectors per global load")                         \
    X(SECTORS_PER_STORE, sectors_per_store, "sectors per global store")                      \
    X(SHARED_LOADS, shared_loads, "shared load requests")                                    \
    X(SHARED_STORES, shared_stores, "shared store requests")                                 \
    X(CONSTANT_LOADS, constant_loads, "constant load requests")                              \
    X(BANK_CONFLICTS, bank_conflicts, "shared bank conflicts")                               \
    X(BRANCHES, branches, "conditional branches")                                            \
    X(DIVERGENT_BRANCHES, divergent_branches, "divergent branches")                          \
    X(ATOMICS, atomics, "atomic operations")                                                 \
    X(GLOBAL_ATOMICS, global_atomics, "atomic operations on global memory")                  \
    X(BARRIERS, barriers, "barriers")                                                        \
    X(SHUFFLES, shuffles, "warp shuffles")                                                   \
    X(VOTES, votes, "warp votes")                                                            \
    X(TENSOR_PRODUCTS, tensor_products, "products on the tensor cores")                      \
    X(IDLE_LANES, idle_lanes, "share of lanes idle")                                         \
    X(THREAD_ACCESSES, thread_accesses, "elements that the busiest thread reads and writes") \
    X(THREAD_SHARE, thread_share, "the busiest thread's share of all reads and writes")      \
    X(BLOCK_SHARE, block_share, "the busiest block's share of all reads and writes")         \
    X(WRITERS_PER_ELEMENT, writers_per_element, "most threads that store to one element")    \
    X(ESTIMATED_US, estimated_us, "estimated time in microseconds")

enum metric {
#define X(constant, name, label) METRIC_##constant,
    METRICS(X)
#undef X
    METRIC_COUNT
};

static inline const char *metric_name(enum metric metric)
{
#define X(constant, name, label) #name,
    static const char *const names[] = {METRICS(X)};
#undef X
    return names[metric];
}

static inline const char *metric_label(enum metric metric)
{
#define X(constant, name, label) label,
    static const char *const labels[] = {METRICS(X)};
#undef X
    return labels[metric];
}

// What limits a kernel's estimated time most.
#define BOUNDS(X)                   \
    X(UNKNOWN, "unknown")           \
    X(LAUNCH, "launch")             \
    X(BLOCK_STARTS, "block-starts") \
    X(FEW_BLOCKS, "too-few-blocks") \
    X(LATENCY, "latency")           \
    X(MEMORY, "memory")             \
    X(CACHE, "cache")               \
    X(SHARED, "shared-memory")      \
    X(CONSTANT, "constant-memory")  \
    X(ATOMICS, "atomics")           \
    X(BARRIERS, "barriers")         \
    X(INSTRUCTIONS, "instructions") \
    X(DOUBLE, "double-precision")   \
    X(SPECIAL, "special-functions") \
    X(TENSOR, "tensor-cores")

enum bound {
#define X(constant, name) BOUND_##constant,
    BOUNDS(X)
#undef X
    BOUND_COUNT
};

// NULL past the last.
static inline const char *bound_name(size_t bound)
{
#define X(constant, name) name,
    static const char *const names[] = {BOUNDS(X)};
#undef X
    return bound < BOUND_COUNT ? names[bound] : NULL;
}

enum {
    MOST_LINE_TIMES = 256
};

struct line_time {
    struct place place;
    double estimated_us;
};

struct worst_line {
    enum metric metric;
    struct place place;
    double value;
};

// One kernel, over all its launches.
struct kernel_metrics {
    const char *kernel;
    double values[METRIC_COUNT];
    struct worst_line *worst_lines;
    size_t worst_line_count;
    enum bound bound_by;
    struct line_time *line_times; // the costliest first. Starting launches and blocks belongs to no line
    size_t line_time_count;
};

// Completes "It is bound by ...".
const char *metrics_bound_words(const struct kernel_metrics *metrics);
// One sentence on how to make the kernel faster, or NULL if its bound is unknown.
const char *metrics_speed_advice(const struct kernel_metrics *metrics);

#endif
