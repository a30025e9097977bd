#ifndef WARPGRADE_DEVICE_SERVER_KERNELS_H
#define WARPGRADE_DEVICE_SERVER_KERNELS_H

#include "device/server/work.h"

struct kernel_entry {
    uint64_t handle;
    struct kernel *kernel;
    const char *name; // as its author wrote it
    struct kernel_needs needs;
    uint32_t spill_bytes, stack_bytes;
    int32_t carveout;
    bool signals_host; // it uses the volatile or system-wide accesses that talk to a running host
};

struct kernels *kernels_new(struct arena *arena);
// The symbol of the device variable that host code knows by this address, or NULL.
const char *variable_at_host(const struct server *server, uint64_t address);
struct kernel_entry *kernel_entry_find(const struct server *server, uint64_t handle);

#endif
