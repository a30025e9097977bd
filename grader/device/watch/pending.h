#ifndef WARPGRADE_DEVICE_WATCH_PENDING_H
#define WARPGRADE_DEVICE_WATCH_PENDING_H

// The executor carries out a cp.async at once, where a GPU takes its time. So the bytes of shared memory that
// it fills count as undefined until its thread has waited for it.

#include "device/watch/state.h"

void pending_begin_block(struct watch_block *block);
void pending_free(struct pending_copies *pending);
// Whether a copy that nobody has waited for is to fill this byte of shared memory.
bool pending_covers(const struct watch_block *block, uint64_t offset);

#endif
