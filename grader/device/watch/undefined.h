#ifndef WARPGRADE_DEVICE_WATCH_UNDEFINED_H
#define WARPGRADE_DEVICE_WATCH_UNDEFINED_H

// Reading bytes that were never written is no fault yet: tiles and structs are copied whole, padding and all.
// It becomes one when the value decides a branch or an address, is printed, or goes through arithmetic into a
// result. The finding then stands at the read.
//
// Garbage from memory that is wholly unset is a result as soon as it is in global memory. Other garbage may
// be the padding of a scan or a reduction, and is followed until the host gets it.

#include "device/watch/state.h"

// Takes the pages of managed memory that anyone has touched to be defined, since the host writes unseen.
void undefined_begin_launch(struct watch *watch);
// The same for all its pages.
void undefined_trust_host(struct watch *watch);
void undefined_begin_block(struct watch_block *block);
void undefined_set_shared(struct watch_block *block, uint64_t offset, uint64_t size, bool is_defined);
void definedness_destroy(struct definedness *defined);

// These three return as watch_load does.
bool undefined_load(struct watch_block *block, const struct access *access, struct taint *loaded);
bool undefined_atomic(struct watch_block *block, const struct access *access, struct taint *loaded);
void undefined_store(struct watch_block *block, const struct access *access);
// How many of the range's bytes are defined before the first that is not.
uint64_t undefined_leading_bytes(struct watch_range range, uint64_t size);
void undefined_copy_back(struct watch *watch, struct watch_range from, uint64_t size);
// `from.allocation` is NULL when the bytes are all defined.
void undefined_transfer(struct watch_range to, struct watch_range from, uint64_t size);

#endif
