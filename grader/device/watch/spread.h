#ifndef WARPGRADE_DEVICE_WATCH_SPREAD_H
#define WARPGRADE_DEVICE_WATCH_SPREAD_H

// How a kernel's work is shared among its threads and blocks. Work is counted in the elements that threads
// load, store and update, so that a thread which only finds that it has nothing to do counts for nothing.

#include "device/watch/state.h"

// Of one launch, or summed over several.
struct spread {
    uint64_t accesses;
    uint64_t by_thread, by_block; // the busiest one's
    uint64_t writers;             // the most for one element; never a sum
};

void spread_access(struct watch_block *block, const struct access *access);
void spread_end_block(struct watch_block *block);
// Adds the launch to `total`.
void spread_end_launch(struct watch_launch *launch, struct spread *total);

#endif
