#ifndef WARPGRADE_DEVICE_WATCH_ESTIMATE_CACHES_H
#define WARPGRADE_DEVICE_WATCH_ESTIMATE_CACHES_H

// The L1 cache of each multiprocessor, the L2 cache and the open rows of DRAM. A cache holds a line until as
// many others have come in as it has room for.

#include "device/watch/estimate/costs.h"
#include "device/watch/footprint.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15) // for hashing

struct caches;
struct profile;

enum level {
    LEVEL_L1,
    LEVEL_L2,
    LEVEL_MEMORY,
};

// Who asks. Warps run one after another here and side by side on a GPU, where each has only its part of the
// L1.
struct requester {
    uint32_t multiprocessor;
    uint32_t block;
    uint32_t loads;     // that it has made
    uint16_t warp;      // tells it from the others that ran there lately
    uint32_t own_lines; // the room for what it brought in itself
    uint32_t all_lines;
    uint32_t fills; // lines that it has brought in, and no other warp of its block
};

// What an access costs of these three resources.
struct traffic {
    double l1, l2, memory;
};

struct caches *caches_new(const struct profile *profile);
void caches_free(struct caches *caches);
void caches_clear(struct caches *caches);

// These add to `traffic`. A load gives the farthest level that it had to go to, and passes the L1 with no
// requester.
enum level caches_load(struct caches *caches, struct requester *requester, const struct footprint *footprint,
                       struct traffic *traffic);
// Gives the bytes by which DRAM is now further behind.
double caches_store(struct caches *caches, const struct footprint *footprint, struct traffic *traffic);

#endif
