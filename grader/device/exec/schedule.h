#ifndef WARPGRADE_DEVICE_EXEC_SCHEDULE_H
#define WARPGRADE_DEVICE_EXEC_SCHEDULE_H

// The order in which a launch's blocks start and a block's warps take turns.

#include "model/run_options.h"

#include <stdbool.h>

struct block_sequence {
    enum schedule schedule;
    uint64_t key, count;
    uint64_t started;
    uint64_t out_of_order; // how many had started when the rest were put in order
    uint64_t next_in_order;
    bool in_order;
};

struct block_sequence sequence_new(enum schedule schedule, uint64_t key, uint64_t count);
// The number of the next block to start, which counts with x fastest. One must be left.
uint64_t sequence_next(struct block_sequence *sequence);
// The blocks that are left will start lowest first, as they do on a GPU. Scans rely on that when they wait.
void sequence_put_in_order(struct block_sequence *sequence);

// One of `warps`, which is not empty. `salt` differs from one choice to the next.
unsigned sequence_pick_warp(const struct block_sequence *sequence, uint32_t warps, uint64_t salt);

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

#endif
