#ifndef WARPGRADE_DEVICE_WATCH_RACE_H
#define WARPGRADE_DEVICE_WATCH_RACE_H

#include "device/watch/state.h"

// Sets the global history's horizon for this block.
void race_switch_to(struct watch_block *block);

static inline struct history *race_history(struct watch_block *block, const struct access *access)
{
    if (!access->allocation)
        return &block->shared_history;
    if (block->watch->running != block)
        race_switch_to(block);
    return &block->watch->global;
}

// The mark of thread 0 in the block's current visit of this site.
static inline mark race_visit(struct watch_block *block, struct history *history, uint32_t site,
                              uint32_t flags)
{
    mark found = history_find(history, site, flags);
    return found ? found
                 : history_add(history, &(struct visit){block->watch->time, block->gate.operation,
                                                        block->number, site, flags});
}

static inline bool race_is_uniform(const struct access *access)
{
    unsigned lead = lanes_first(access->mask);
    uint64_t first = access_offset(access, lead);
    if (access->shapes[lead / HALF_WARP_LANES] == SHAPE_UNIFORM && access->shapes[0] == access->shapes[1])
        return access->first[1] == first;
    EACH_LANE_IN(lane, access->mask)
    {
        if (access_offset(access, lane) != first)
            return false;
    }
    return true;
}

// Checks some lanes of an access against the history, and adds them to it.
void race_access(struct watch_block *block, const struct access *access, lane_mask lanes);
// The same for one side of a copy or a memset.
void race_transfer(struct watch *watch, const struct operation *operation, const struct stream_view *view,
                   struct watch_range range, uint64_t size, bool writes);

// Two accesses with no order between them.
struct race {
    const struct watch_launch *launch;   // of the later one; NULL for a transfer
    const struct allocation *allocation; // NULL for shared memory
    uint64_t offset;
    uint32_t size;
    struct visit visits[2]; // the earlier, then the later
    uint32_t threads[2];
    bool whole_warp; // the two are lanes of one instruction, all of whose lanes use this address
    enum race_doubt {
        DOUBT_NONE,
        DOUBT_SAME_VALUE, // the read gets one value whichever comes first
        DOUBT_SHUFFLE,    // only a shuffle or a vote lies between
        DOUBT_FLAG,       // a volatile flag with no fence
        DOUBT_CONVERGING, // a read of what atomicMin or its kin only ever improves
        DOUBT_TWO_COPIES, // that may well carry the same bytes
    } doubt;
};

void race_report(struct watch *watch, const struct race *race);
// Two threads have each read a place and then written it, at this site. That calls for another remedy.
void race_report_lost_update(const struct watch_launch *launch, uint32_t site);
// At the end of a launch: advice, if its blocks stored the same values to the same elements.
void race_report_repeated_store(const struct watch_launch *launch);
// Tells the student that a buffer was too large to watch.
void race_report_unwatched(struct watch *watch, const struct allocation *allocation);

#endif
