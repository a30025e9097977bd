#ifndef WARPGRADE_DEVICE_WATCH_TRACE_STEPS_H
#define WARPGRADE_DEVICE_WATCH_TRACE_STEPS_H

// What one warp did, in bounded room: its first steps, and its last few.

#include "base/json.h"
#include "device/watch/watch.h"

enum {
    STEP_VALUE_BYTES = 16, // for each lane; the rest of a wider value is left out
    STEP_NO_ARRAY = -1,
};

enum step_kind {
    STEP_LINE,
    STEP_LOAD,
    STEP_STORE,
    STEP_ATOMIC,
    STEP_BARRIER,
};

struct trace_step {
    enum step_kind kind;
    uint32_t site;
    lane_mask mask;
    uint32_t barriers; // that the block has passed before it
    // The rest is an access's.
    lane_mask stray; // the lanes whose access was not allowed; they have no value
    int array;
    uint32_t size, conflicts;
    int64_t offsets[WARP_LANES];
    unsigned char values[WARP_LANES][STEP_VALUE_BYTES];
};

// Start from zeros, with `capacity` and `room` set.
struct warp_steps {
    size_t capacity; // of `recent`
    size_t room;     // bytes of JSON for the older steps
    struct trace_step *recent;
    uint64_t count;
    json_t *first;
    size_t first_bytes;
};

// A new latest step, of which only the first four fields are set.
struct trace_step *steps_add(struct warp_steps *steps, enum step_kind kind, uint32_t site, lane_mask mask,
                             uint32_t barriers);
// The latest is 0 back. NULL if it is not among the recent ones.
struct trace_step *steps_back(const struct warp_steps *steps, uint64_t back);
// {first: [STEP...], left_out, last: [STEP...]}, in at most about twice the room.
json_t *steps_to_json(const struct warp_steps *steps);
void steps_free(struct warp_steps *steps);

// {site, mask}, and for all but a line {kind, barriers}. An access adds {array, size, conflicts, stray,
// offsets, values}. Those two list only the lanes in `lanes`, and the values are bytes in hexadecimal.
json_t *step_to_json(const struct trace_step *step, lane_mask lanes);
json_t *hex_to_json(const unsigned char *bytes, size_t size);

#endif
