#ifndef WARPGRADE_GRADE_RUN_CACHE_H
#define WARPGRADE_GRADE_RUN_CACHE_H

// Observations in the cache. Buffers and files that are too large for memory are entries of their own, in
// pieces.

#include "grade/machine.h"

// NULL if it is not there whole.
const struct observation *run_cache_get(struct arena *arena, const struct machine *machine,
                                        const struct cache *cache, const char *key);
// Gives a copy in `arena` that has been through the stored form, so that a cached grade cannot differ from a
// fresh one, and leaves `seen` unusable. NULL if that fails. `cache` may be NULL.
const struct observation *run_cache_put(struct arena *arena, const struct cache *cache, const char *key,
                                        struct observation *seen);
bool run_cache_is_large(const struct observation *seen);

#endif
