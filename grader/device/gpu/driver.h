#ifndef WARPGRADE_DEVICE_GPU_DRIVER_H
#define WARPGRADE_DEVICE_GPU_DRIVER_H

// What the back end's files share. It is built without CUDA's headers, and loads the driver when it starts.

#include "base/map.h"
#include "device/gpu/gpu.h"

// All the driver's arguments are integers and pointers, which a variadic call passes just as a plain one.
// Each must have the driver's own width.
typedef int driver_entry(uintptr_t first, ...);

// Gives the CUresult.
#define TRY(server, name, first, ...) driver_entry_of(server, #name)((uintptr_t)(first), ##__VA_ARGS__)
// Gives false, having dealt with the failure, if there is one.
#define MUST(server, name, ...) driver_check(server, #name, TRY(server, name, __VA_ARGS__))

// CUdeviceptr
typedef uint64_t gpu_address;

struct kernel_time {
    const char *kernel;
    uint64_t launches;
    double seconds;
};

struct graded_clock {
    bool started, has_result, result_in_batch, host_has_read;
    double gpu_seconds; // since the start
    // When the host first read:
    uint64_t requests_at_read;
    double gpu_at_read, wall_at_read, cpu_at_read;
    uint64_t bytes_forwarded; // since then, by copies
    double graded_gpu, graded_host;
};

struct gpu_backend {
    void *library, *context, *stream;
    int device;
    struct map *entries;

    void **modules;
    size_t module_count;
    struct map *functions; // by kernel_entry
    bool has_launched, was_reset;

    struct map *placements; // by allocation
    uint64_t page, device_reserved, shared_mapped, mapped_bytes;

    struct batch *batch;
    bool cache_is_warm; // with inputs that were just written
    struct graded_clock clock;
    struct kernel_time *kernel_times;
    size_t kernel_time_count;
};

// driver.c

driver_entry *driver_entry_of(struct server *server, const char *name);
// A kernel's fault goes to the queue, and any other failure is this machine's.
bool driver_check(struct server *server, const char *name, int result);

// modules.c

void modules_load(struct server *server, struct bytes frames);
// NULL, having stopped the run, if the driver does not have it.
void *modules_function(struct server *server, const struct kernel_entry *kernel);
gpu_address modules_variable(struct server *server, const struct allocation *variable);

// placement.c

void placement_reserve(struct server *server);
// Where the GPU has an address in the allocation. It is the same number, but for a module's variables.
gpu_address placement_address(struct server *server, const struct allocation *allocation, uint64_t address);
// Whether the GPU can copy to and from this pinned memory by itself.
bool placement_is_registered(const struct server *server, const struct allocation *allocation);
// Moves managed memory to the GPU, and closes it to the host. NULL means all of it.
void placement_take_from_host(struct server *server, const struct allocation *allocation);

// batch.c

struct batch *batch_new(struct server *server);

// clock.c

// After the GPU has run something.
void clock_add(struct server *server, double seconds);
void clock_add_kernel(struct server *server, const char *kernel, double seconds);

#endif
