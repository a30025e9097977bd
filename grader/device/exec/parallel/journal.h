#ifndef WARPGRADE_DEVICE_EXEC_PARALLEL_JOURNAL_H
#define WARPGRADE_DEVICE_EXEC_PARALLEL_JOURNAL_H

// All that rehearsed blocks would have done outside themselves, in order, so that it can be done later.

#include "device/exec/ops/access.h"

struct journal {
    struct buffer entries;
    size_t kept;     // of that: up to the end of the last entry that a barrier does not make needless
    uint32_t syncs;  // barriers and meetings of warps since then
    uint64_t length; // in accesses
};

// One block's part of a journal.
struct journal_span {
    const struct journal *journal;
    size_t begin, end;
};

// Gives where the next block's part begins.
size_t journal_begin_block(struct journal *journal);
// A load must still have its values in `bytes`. They are kept only if they `may_change`.
void journal_add_access(struct journal *journal, const struct access *access, atomic_rule *rule,
                        bool may_change);
void journal_add_barrier(struct journal *journal);
void journal_add_warp_sync(struct journal *journal, uint32_t warp, lane_mask mask, bool orders_memory);
// Takes over the ranges that were touched in `copy`.
void journal_add_touches(struct journal *journal, struct allocation *allocation, struct allocation *copy);

// Whether a load follows a write to the same bytes, which it would have missed.
bool journal_reads_own_writes(struct journal_span span);
// Whether memory still holds what the loads found.
bool journal_is_current(struct journal_span span);
// Changes memory, and tells the watchers unless `watch` is NULL.
void journal_replay(struct journal_span span, struct watch_block *watch);

#endif
