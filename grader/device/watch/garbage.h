#ifndef WARPGRADE_DEVICE_WATCH_GARBAGE_H
#define WARPGRADE_DEVICE_WATCH_GARBAGE_H

// Where undefined values came from, and the findings that stand there. A taint names its origin by a number
// from 1. Origin 0 is one that there was no room for, and is never reported.

#include "device/watch/state.h"

struct garbage_origins *garbage_origins_new(struct arena *arena);

uint32_t garbage_origin_of(struct watch_block *block, const struct access *access, unsigned lane,
                           uint64_t offset);
// Grows with each read of an undefined value.
uint64_t garbage_reads(const struct watch *watch);
// Counts a read. True once the origin has been reported and read so often that following it would only slow
// the run.
bool garbage_is_exhausted(struct watch *watch, uint32_t origin);
// Computed garbage is being stored in global memory. Returns whether it should be followed further.
bool garbage_note_result(struct watch_block *block, uint32_t origin, lane_mask lanes,
                         const struct access *store);
// The host copies something from the device: with this origin's results in it, or with none for 0.
void garbage_note_copy_back(struct watch *watch, uint32_t origin);
// Reports the results that never came to the host.
void garbage_finish(struct watch *watch);

#endif
