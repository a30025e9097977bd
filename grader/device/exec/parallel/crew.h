#ifndef WARPGRADE_DEVICE_EXEC_PARALLEL_CREW_H
#define WARPGRADE_DEVICE_EXEC_PARALLEL_CREW_H

// Threads that help the executor's own with one task at a time.

#include "base/arena.h"

struct crew;

// `member` is 0 on the caller's thread, and differs for each of the others.
typedef void crew_task(void *context, unsigned member);

// Starts as many of `size - 1` threads as the machine allows. They end with the arena.
struct crew *crew_new(struct arena *arena, unsigned size);
// With the caller's thread.
unsigned crew_size(const struct crew *crew);
// Runs the task here, and on each of up to `most - 1` other threads that wakes before it has ended here.
// Returns when it has ended on all.
void crew_run(struct crew *crew, unsigned most, crew_task *task, void *context);

#endif
