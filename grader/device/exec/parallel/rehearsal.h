#ifndef WARPGRADE_DEVICE_EXEC_PARALLEL_REHEARSAL_H
#define WARPGRADE_DEVICE_EXEC_PARALLEL_REHEARSAL_H

// One thread's private copy of a launch, in which blocks run ahead of their turn. It reads global memory and
// the real launch, and changes neither: what would is put in a journal, or ends the block's rehearsal.

#include "device/exec/parallel/journal.h"

struct rehearsed_block {
    uint64_t number;
    uint64_t started; // blocks, with this one
    // The rest is filled in if the rehearsal succeeds.
    bool succeeded;
    struct journal_span span;
    struct launch_counts counts;
    uint64_t work;
};

struct rehearsal *rehearsal_new(const struct running_launch *real, struct journal *journal);
void rehearsal_free(struct rehearsal *rehearsal);
// After a failure the rehearsal can only be freed.
void rehearsal_run(struct rehearsal *rehearsal, struct rehearsed_block *block);

// The rest is for ops, when `launch->rehearsal` is set.

// The private copy of an allocation's record.
struct allocation *rehearsal_copy_of(struct rehearsal *rehearsal, struct allocation *allocation);
// Whether plain loads from such a copy need no record, and so may take the fast paths.
bool rehearsal_reads_freely(const struct allocation *copy);
// Comes with `request->access` described. True when the journal has taken the place of the access.
bool rehearsal_takes_access(struct rehearsal *rehearsal, const struct access_request *request);
void rehearsal_note_barrier(struct rehearsal *rehearsal, bool whole_block);
void rehearsal_note_warp_sync(struct rehearsal *rehearsal, uint32_t warp, lane_mask mask, bool orders_memory);

#endif
