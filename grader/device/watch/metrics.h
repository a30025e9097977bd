#ifndef WARPGRADE_DEVICE_WATCH_METRICS_H
#define WARPGRADE_DEVICE_WATCH_METRICS_H

// The counts behind model/metrics.h.

#include "device/watch/state.h"

struct kernel_counters *metrics_new(struct arena *arena);

void metrics_begin_launch(struct watch_launch *launch);
void metrics_begin_block(struct watch_block *block);
void metrics_totals(struct watched_kernel *kernel, const struct launch_counts *counts);
void metrics_end_launch(struct watch_launch *launch);
void metrics_end_block(struct watch_block *block);
void metrics_access(struct watch_block *block, const struct access *access);
void metrics_barrier(struct watch_block *block, const struct barrier_arrival *arrivals, size_t count);
void metrics_divergent_branch(struct watched_kernel *kernel, uint32_t site);
void metrics_send(const struct watched_kernel *kernel, struct finding_log *log);

#endif
