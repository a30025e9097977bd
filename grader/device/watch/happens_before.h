#ifndef WARPGRADE_DEVICE_WATCH_HAPPENS_BEFORE_H
#define WARPGRADE_DEVICE_WATCH_HAPPENS_BEFORE_H

// Which accesses of one launch are ordered before which.
//
// All is told in the watch's time. Barriers and __syncwarp are exact: threads remember when they last met.
// Flags and locks would need a vector clock as wide as the grid, so they use a summary of one. A write to a
// flag after a fence is a release, which publishes what the thread had done or met before the fence. A thread
// that reads the flag learns the time of the latest release behind it, and which warps, modulo 64, released
// at all. It then counts as knowing every release by those warps up to that time. That is more than it has a
// right to know, so a race can hide behind an unrelated flag, but none is invented.

#include "device/watch/history.h"
#include "device/watch/watch.h"

enum reach {
    REACH_BLOCK,
    REACH_DEVICE,
    REACH_COUNT
};

// When the lanes of a warp, or the warps of a block, last met. Times left by an earlier block are too old to
// order anything, so these are never cleared.
struct meetings {
    uint64_t all;
    uint64_t any;
    uint64_t (*pairs)[WARP_LANES]; // [a][b]: what b did before this is ordered before a. Made on first use
};

struct knowledge {
    uint64_t acquired; // releases up to this time
    uint64_t sources;  // by these warps
    uint64_t polled;   // when it last read a flag or took a ticket
};

struct warp_order {
    struct meetings lanes;
    uint64_t gathered; // by a shuffle or a vote
    uint64_t fenced[REACH_COUNT];
    uint64_t released; // when
    lane_mask released_lanes;
};

struct block_order {
    uint64_t began;
    struct meetings warps;
    uint64_t fenced[REACH_COUNT]; // by any warp
    bool has_polled;
    struct knowledge common;   // what every thread knows
    struct knowledge best;     // what some thread knows
    struct knowledge *threads; // made on first use
    struct warp_order warp[WARP_LANES];
};

enum ordering {
    UNORDERED,
    GATHERED, // only by a shuffle or a vote, which promises nothing about memory
    ORDERED,
};

struct releases;

void order_begin_block(struct watch_block *block);
void order_destroy_block(struct block_order *order);
void order_free_releases(struct releases *releases);

void order_barrier(struct watch_block *block, const struct barrier_arrival *arrivals, size_t count,
                   bool whole_block);
void order_warp_sync(struct watch_block *block, uint32_t warp, lane_mask mask, bool orders_memory);
void order_fence(struct watch_block *block, uint32_t warp, enum access_scope scope);
// The access writes to a flag, or reads one.
void order_release(struct watch_block *block, const struct access *access);
void order_acquire(struct watch_block *block, const struct access *access, bool is_data);
// Whether some thread of this launch has waited on a word that the access reads.
bool order_is_polled(const struct watch_block *block, const struct access *access);
void order_begin_launch(struct watch *watch);

static inline bool order_has_fenced(const struct block_order *order)
{
    return order->fenced[REACH_BLOCK] > order->began;
}

// The flags of a visit as another thread sees them. A fence of block scope means nothing to other blocks.
static inline uint32_t order_flags_seen(uint32_t flags, bool same_block)
{
    return same_block || flags & VISIT_FENCED_FAR ? flags : flags & ~(uint32_t)VISIT_FENCED;
}

// How a visit by `earlier_thread` stands to what `thread` of this block does now.
enum ordering order_between(struct watch_block *block, const struct visit *earlier, uint32_t earlier_thread,
                            uint32_t thread, uint32_t own_flags);

#endif
