#ifndef WARPGRADE_GRADE_GPU_QUEUE_H
#define WARPGRADE_GRADE_GPU_QUEUE_H

// Spreads the runs of forked workers over the GPUs. A place at a GPU is a record lock on an unnamed file, so
// it belongs to one process and ends with it, however it ends.

#include "base/arena.h"

// Most of a small run is the driver's start-up, which overlaps well.
#define GPU_QUEUE_PLACES 8

// The file, which forked workers inherit. It is closed with the arena. Without one (-1), nobody waits.
int gpu_queue_open(struct arena *arena);
// Waits for a place, at the least busy GPU, and gives that GPU's index.
size_t gpu_queue_enter(int queue, size_t gpu_count);
// Waits until some GPU has no other run, and keeps it so.
size_t gpu_queue_enter_alone(int queue, size_t gpu_count);
void gpu_queue_leave(int queue);

#endif
