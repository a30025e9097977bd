#ifndef WARPGRADE_DEVICE_WATCH_TRACKS_H
#define WARPGRADE_DEVICE_WATCH_TRACKS_H

// Which launches, copies and memsets are ordered before which: a vector clock for each stream.
//
// Streams that do work share STREAM_SLOTS components, and only the latest operations are remembered. Both
// limits can hide a race, and neither can invent one.

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    STREAM_SLOTS = 64
};

struct operation {
    uint32_t serial; // from 1, in the order of starting
    uint32_t slot;
    uint64_t stream;
    uint64_t position;  // of the global history when it began
    const char *kernel; // NULL for a copy or a memset
    uint32_t call;
    uint32_t number; // of a launch, as the server counts them
    uint32_t grid[3], block[3];
    bool from_library; // a kernel of Thrust or CUB
    bool releases;     // it ran a fence, and then wrote to a flag
};

// For each slot, the last operation that had finished.
struct stream_view {
    uint32_t finished[STREAM_SLOTS];
};

struct tracks;

struct tracks *tracks_new(struct arena *arena);

void tracks_order(struct tracks *tracks, uint64_t earlier, uint64_t later);
// Gives the operation its serial and slot, and tells what is ordered before it.
void tracks_begin(struct tracks *tracks, struct operation *operation, struct stream_view *view);
void tracks_end(struct tracks *tracks, const struct operation *operation);

// NULL once it is forgotten.
struct operation *tracks_find(struct tracks *tracks, uint32_t serial);
// The history's position before which all is ordered before the operation with this view.
uint64_t tracks_settled(const struct tracks *tracks, const struct stream_view *view);
// Until this is called, all work is in one stream, and so in order.
void tracks_branch(struct tracks *tracks);
bool tracks_are_one(const struct tracks *tracks);

#endif
