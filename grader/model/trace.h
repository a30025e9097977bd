#ifndef WARPGRADE_MODEL_TRACE_H
#define WARPGRADE_MODEL_TRACE_H

// A closer look at one run on the CPU device. The device records it as JSON, which device/watch/trace.c
// describes. It is no part of the observation, and is never cached.

#include "base/json.h"

#define TRACE_MOST_BYTES (16 * MIB)
#define TRACE_LAST_LAUNCH UINT32_MAX

enum {
    TRACE_CHOSEN_WARPS = 2 // a race has two sides
};

struct chosen_warp {
    uint64_t block; // its number in the grid, with x fastest
    uint32_t warp;
};

struct trace_request {
    // With an address, it asks who last wrote that byte of device memory by the end of the launch. Without
    // one, it asks for the launch's steps, of which the chosen warps' are kept at most length.
    uint64_t address;
    uint32_t launch; // its index in the observation
    struct chosen_warp chosen[TRACE_CHOSEN_WARPS];
    struct bytes recorded; // the answer; empty if the device gave none
};

json_t *trace_request_to_json(const struct trace_request *request);
struct trace_request trace_request_from_json(const json_t *json);

#endif
