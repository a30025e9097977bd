#ifndef WARPGRADE_GRADE_GPU_QUEUE_H
#define WARPGRADE_GRADE_GPU_QUEUE_H

// Spreads runs over the GPUs, for all of one user's graders on this machine: a batch's workers, and shards or
// Slurm tasks that share a card. A place at a GPU is a record lock, so it belongs to one process and ends
// with it, however it ends.

#include "run/run.h"

// Most of a small run is the driver's start-up, which overlaps well.
#define GPU_QUEUE_PLACES 8
// Not TMPDIR, which differs from job to job.
#define GPU_QUEUE_FOLDER "/tmp"

// The file, which forked workers inherit. It is closed with the arena. If the folder cannot hold one that is
// this user's alone, the queue is only for this process and its workers. Without one (-1), nobody waits.
int gpu_queue_open(struct arena *arena, const char *folder);
// Waits for a place, at the least busy GPU.
const struct gpu *gpu_queue_enter(int queue, const struct gpu *gpus, size_t count);
// Waits until some GPU has no other run, and keeps it so.
const struct gpu *gpu_queue_enter_alone(int queue, const struct gpu *gpus, size_t count);
void gpu_queue_leave(int queue);

#endif
