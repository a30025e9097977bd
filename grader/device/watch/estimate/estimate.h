#ifndef WARPGRADE_DEVICE_WATCH_ESTIMATE_ESTIMATE_H
#define WARPGRADE_DEVICE_WATCH_ESTIMATE_ESTIMATE_H

// How long a kernel would take on the profile's GPU. docs/speed.md describes the model.
//
// Each warp pays for its straight runs and its accesses, in the resources of costs.h. A block's payments go
// to a multiprocessor. At the end of a launch each resource gives the least time that it allows, and these
// are blended, since a GPU overlaps them well but not perfectly.

#include "device/watch/estimate/straight_run.h"
#include "device/watch/footprint.h"
#include "model/metrics.h"

// Over all launches of a kernel.
struct kernel_estimate {
    struct arena *arena;
    double microseconds;
    double by_bound[BOUND_COUNT];
    struct costs by_resource; // in microseconds
    struct costs *by_site;    // what its accesses cost
    size_t site_count;
    struct straight_run *runs; // those that have run
};

void estimate_begin_launch(struct watch_launch *launch, struct kernel_estimate *kernel);
void estimate_end_launch(struct watch_launch *launch);
void estimate_begin_block(struct watch_block *block);
void estimate_end_block(struct watch_block *block);

void estimate_run(struct watch_block *block, uint32_t warp, struct straight_run *run);
// `conflicts` are those of shared memory.
void estimate_access(struct watch_block *block, const struct access *access,
                     const struct footprint *footprint, unsigned conflicts);
void estimate_constant_load(struct watch_block *block, const struct access *access);
void estimate_barrier(struct watch_block *block, const struct barrier_arrival *arrivals, size_t count);

enum bound estimate_bound(const struct kernel_estimate *kernel);
// Each site's part of the time, in microseconds. There are `kernel->site_count` of them afterwards.
double *estimate_site_times(struct kernel_estimate *kernel);

#endif
