#ifndef WARPGRADE_BASE_POOL_H
#define WARPGRADE_BASE_POOL_H

// Forked workers that take jobs by number and send bytes back. A worker sees the parent's memory as it was at
// the fork, and takes one job after another. If it dies, only its current job is lost and another takes its
// place. Workers die with the parent, and the pool removes their temporary files.

#include "base/buffer.h"

struct pool_outcome {
    size_t job;
    struct bytes output; // lives as long as the arena that comes with it
    const char *death;   // NULL if the job ended; else "its worker ended with signal 9 (Killed)"
};

struct pool {
    size_t job_count; // started in order, from 0
    int workers;      // 0 is one for each core
    void *context;
    // In a worker, with an arena that is freed after the job.
    void (*work)(void *context, struct arena *arena, size_t job, struct buffer *output);
    // In the parent, as each job ends. False, with `error` filled, stops the pool. May be NULL.
    bool (*done)(void *context, struct arena *arena, const struct pool_outcome *outcome, struct error *error);
    // In the parent, about once a second while nothing ends. May be NULL.
    void (*tick)(void *context);
};

// False if `done` said so, if no worker can be started, or after SIGINT, SIGTERM or SIGHUP.
bool pool_run(const struct pool *pool, struct error *error);
// The same with the outcomes, in job order, kept in `arena`. NULL on failure.
struct pool_outcome *pool_collect(struct arena *arena, const struct pool *pool, struct error *error);
// The cores that this process may use, within its affinity and its cgroup's quota.
int pool_cores(void);

#endif
