#ifndef WARPGRADE_DEVICE_WATCH_UNDEFINED_H
#define WARPGRADE_DEVICE_WATCH_UNDEFINED_H

// Reading bytes that were never written is no fault yet: tiles and structs are copied whole, padding and all.
// It becomes one when the value decides a branch or an address, is printed, or goes through arithmetic into
// global memory. The finding then stands at the read.

#include "device/watch/state.h"

struct origins *origins_new(struct arena *arena);

void undefined_begin_block(struct watch_block *block);
void definedness_destroy(struct definedness *defined);

// These three return as watch_load does.
bool undefined_load(struct watch_block *block, const struct access *access, struct taint *loaded);
bool undefined_atomic(struct watch_block *block, const struct access *access, struct taint *loaded);
void undefined_store(struct watch_block *block, const struct access *access);
// `from.allocation` is NULL when the bytes are all defined.
void undefined_transfer(struct watch_range to, struct watch_range from, uint64_t size);

#endif
