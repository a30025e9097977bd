#include "device/gpu/driver.h"

#include "device/server/queue.h"
#include "device/server/reporter.h"

#include <dlfcn.h>
#include <stdlib.h>

static int missing_entry(uintptr_t first, ...)
{
    (void)first;
    return cudaErrorSymbolNotFound;
}

driver_entry *driver_entry_of(struct server *server, const char *name)
{
    struct gpu_backend *gpu = server->gpu;
    void **slot = map_slot(gpu->entries, bytes_of(name));
    if (!*slot && gpu->library)
        *slot = dlsym(gpu->library, name);
    return *slot ? (driver_entry *)*slot : missing_entry;
}

bool driver_check(struct server *server, const char *name, int result)
{
    if (result == cudaSuccess)
        return true;
    if (cuda_error_is_fault(result)) {
        queue_fault_on_gpu(server, (enum cuda_error)result);
        return false;
    }
    const char *text = NULL;
    TRY(server, cuGetErrorString, result, &text);
    server_fail(server, "the GPU's driver failed in %s: %s", name, text ? text : "an unknown error");
    return false;
}

void gpu_open(struct server *server, struct bytes frames)
{
    struct gpu_backend *gpu = server->gpu = ARENA_NEW(server->arena, struct gpu_backend);
    gpu->entries = map_new(server->arena);
    gpu->functions = map_new(server->arena);
    gpu->placements = map_new(server->arena);
    // Loading a kernel at its first launch would be timed.
    setenv("CUDA_MODULE_LOADING", "EAGER", true);
    if (!(gpu->library = dlopen("libcuda.so.1", RTLD_NOW))) {
        server_fail(server, "the GPU's driver could not be loaded: %s", dlerror());
        return;
    }
    if (MUST(server, cuInit, 0) && MUST(server, cuDeviceGet, &gpu->device, 0) &&
        MUST(server, cuDevicePrimaryCtxRetain, &gpu->context, gpu->device) &&
        MUST(server, cuCtxSetCurrent, gpu->context) && MUST(server, cuStreamCreate, &gpu->stream, 0)) {
        placement_reserve(server);
        gpu->batch = batch_new(server);
        modules_load(server, frames);
    }
}

void gpu_set_limit(struct server *server, enum device_limit limit, uint64_t value)
{
    // The driver may refuse, as it would have refused the program.
    TRY(server, cuCtxSetLimit, limit, value);
}

void gpu_reset(struct server *server)
{
    server->gpu->was_reset = server->gpu->has_launched;
}
