#ifndef WARPGRADE_GRADE_MACHINE_H
#define WARPGRADE_GRADE_MACHINE_H

// What the user asked for, and what this machine has to do it with. Opened once for each command; forked
// workers may go on using it.

#include "compile/cache.h"
#include "run/run.h"

struct settings {
    const char *course; // always a real path
    enum device_kind device;
    const char *profile; // always a known one
    const char *nvcc;    // NULL to search
    double timeout;      // 0 leaves it to the rubric
    size_t most_memory;  // caps a run's memory, and its device memory; 0 leaves them to the rubric
    bool no_cache, no_findings;
    bool needs_confinement; // refuse to open without a file boundary
    bool seed_given;
    uint32_t seed;          // drawn at random unless given
    struct strings secrets; // folders, besides the course and the cache, that submissions must not read
};

struct failed_run;

struct machine {
    struct settings settings;
    struct toolkit toolkit;
    struct sandbox *sandbox;
    struct cache *cache; // NULL with --no-cache
    struct gpu *gpus;    // none with --device cpu
    size_t gpu_count;
    const char *why_no_gpu;
    struct gpu *timers; // for timed runs: the same, or without those any whose driver works
    size_t timer_count;
    int jobs;             // processes that one grade may run at once; 0 is as many as help
    bool stop_at_failure; // for mutants: skip every check after the first that fails
    bool fresh_runs;      // for verify: a submission's runs are made anew, though its compiles may be cached
    enum kernel_mode kernel_mode; // for verify: what the kernels of a submission's runs do
    // If set, is shown the run behind each failed check that is not hidden.
    void (*inspect_failure)(void *context, struct arena *arena, const struct failed_run *run);
    void *inspect_context;
    bool spares_gpu; // under --device auto, a run that the CPU device has to make is not made on a GPU too
    int gpu_queue;   // a descriptor that forked workers must keep; see grade/gpu_queue.h
};

// How many the CPU device may use in one run.
int machine_cores(const struct machine *machine);
bool machine_open(struct arena *arena, const struct settings *settings, struct machine *machine,
                  struct error *error);

#endif
