#ifndef WARPGRADE_DEVICE_WATCH_SETUP_H
#define WARPGRADE_DEVICE_WATCH_SETUP_H

// How the server makes the watchers and collects what they measured. Their events are in watch.h.

#include "device/watch/log.h"

struct device_memory;
struct profile;
struct watch;

// What the server knows of a launch, from ptxas and the profile, and the executor does not.
struct launch_facts {
    const char *kernel;         // as in FRAME_LAUNCH; the watchers copy it
    uint32_t call;              // of the launch, from finding_log_call
    uint32_t registers;         // for each thread
    uint32_t spill_bytes;       // spill stores
    uint32_t shared_bytes;      // static, as ptxas counts them, and dynamic
    uint32_t number;            // among the run's launches, from 1
    const char *host_variable;  // a device variable whose address on the host is an argument, or NULL
    uint32_t failed_allocation; // the latest call that could not allocate device memory, or 0
    uint64_t failed_bytes;
    double occupancy; // resident warps over the profile's most, from 0 to 1
};

struct watch_config {
    bool findings;
    bool metrics;
    uint64_t memory_budget;  // for the marks of global memory; 0 for no limit
    struct finding_log *log; // outlives the watch
    const json_t *trace;     // a request for one, or NULL. It needs both of the above
    const struct profile *profile;
    struct device_memory *memory;
    // Called from within launch_start, with launch_config.tag.
    struct launch_facts (*describe_launch)(void *context, void *tag);
    void *context;
};

// NULL when neither findings nor metrics are wanted. The functions below and the server's events in watch.h
// accept NULL and then do nothing.
struct watch *watch_new(const struct watch_config *config);
// Sends what is still held back, and a FRAME_METRICS for each kernel. Call it once, after the last
// launch_free and before FRAME_STOP, FRAME_CRASH or FRAME_END.
void watch_finish(struct watch *watch);
void watch_free(struct watch *watch);

#endif
