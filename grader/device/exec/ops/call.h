#ifndef WARPGRADE_DEVICE_EXEC_OPS_CALL_H
#define WARPGRADE_DEVICE_EXEC_OPS_CALL_H

#include "device/exec/warp.h"

// A .param variable of the caller's.
struct slot {
    uint32_t offset; // in its local memory
    uint32_t size;
};

struct device_call {
    const struct ptx_function *function; // NULL when a register says which
    struct routine *routine;             // the function's, if it has a body
    struct slot *arguments, *results;
    uint32_t argument_count, result_count;
};

// Copies `size` bytes for each lane in `mask`. One lane's are the given spacing after another's.
void copy_lanes_apart(void *to, size_t to_spacing, const void *from, size_t from_spacing, size_t size,
                      lane_mask mask);

// Runs a function that the GPU's driver would supply, or stops the launch as unsupported.
void builtin_call(struct warp *warp, const struct op *op, const struct ptx_function *function,
                  lane_mask mask);

#endif
