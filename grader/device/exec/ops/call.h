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

enum {
    BUILTIN_ARGUMENTS = 5
};

// One lane's call of a function that the GPU's driver would supply.
struct lane_call {
    struct warp *warp;
    const struct op *op;
    unsigned lane;
    uint64_t arguments[BUILTIN_ARGUMENTS];
    struct taint printed;
    const struct allocation *format; // it is read a byte at a time; or NULL
};

struct builtin {
    const char *names;
    uint64_t (*run)(struct lane_call *invocation);
    int fault; // once every lane has run it
};

// For one that is wider than 64 bits.
void builtin_read_argument(const struct lane_call *invocation, uint32_t index, void *into, size_t size);
uint64_t builtin_malloc(struct lane_call *invocation);
uint64_t builtin_free(struct lane_call *invocation);
// By its name after DEVICE_RUNTIME_PREFIX. NULL when there is none.
const struct builtin *device_runtime_find(const char *name);

// Runs such a function, or stops the launch as unsupported.
void builtin_call(struct warp *warp, const struct op *op, const struct ptx_function *function,
                  lane_mask mask);

#endif
