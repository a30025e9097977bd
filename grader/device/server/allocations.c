// Allocating and freeing, and questions about pointers.
#include "device/server/allocations.h"

#include "device/gpu/gpu.h"
#include "device/server/captures.h"
#include "device/server/graphs.h"
#include "device/server/host_view.h"
#include "device/server/reporter.h"
#include "device/server/streams.h"
#include "device/watch/watch.h"

#include <inttypes.h>

// A GPU's fresh memory is often zero, which hides a forgotten cudaMemset. These bytes are far from zero as
// any type, and spoiling the start of a buffer is enough to spoil the answer.
#define POISON 0xcd
#define MOST_POISONED (4 * MIB)

enum {
    MANAGED_ATTACH_GLOBAL = 1,
    MANAGED_ATTACH_HOST = 2,
    HOST_ALLOC_FLAGS = 7,
    HOST_ALLOC_MAPPED = 2,
    HOST_REGISTER_FLAGS = 15,
};

struct allocation *allocation_at(const struct server *server, uint64_t address)
{
    struct allocation *allocation = memory_nearest(server->memory, address);
    if (!allocation || address - allocation->base >= allocation->size)
        return NULL;
    return allocation->registered && allocation->freed ? NULL : allocation;
}

bool allocation_is_on_gpu(const struct server *server, const struct allocation *allocation)
{
    return server->gpu && gpu_holds(server, allocation);
}

const char *allocation_holding(const struct server *server, struct address_span span,
                               struct allocation **found)
{
    struct allocation *allocation = allocation_at(server, span.address);
    *found = allocation && !allocation->registered ? allocation : NULL;
    if (!*found)
        return span.size && (!span.address || memory_reserves(server->memory, span.address))
                   ? "its pointer is in no allocation"
                   : NULL;
    if (allocation->freed)
        return "its memory had been freed";
    return span.size > allocation->size - (span.address - allocation->base)
               ? "it runs past the end of its allocation"
               : NULL;
}

struct code_location allocation_location(const struct allocation *allocation, uint32_t origin)
{
    return allocation->kind == ALLOCATION_HEAP ? (struct code_location){.site = origin}
                                               : (struct code_location){.call = origin};
}

static void stop_at_memory_limit(struct server *server, const struct exchange *call, uint64_t size)
{
    uint64_t limit = server->setup.memory_limit, used = limit - memory_available(server->memory);
    if (size < server->setup.profile->memory_bytes && used + size < server->setup.profile->memory_bytes)
        reporter_stop(server, "memory-limit", (struct code_location){.call = call->place},
                      "%s asked for %" PRIu64 " bytes, which would pass the limit of %" PRIu64
                      " MiB of device memory.",
                      call->name, size, limit / MIB);
}

struct allocation *allocation_make(struct server *server, const struct exchange *call,
                                   enum allocation_kind kind, uint64_t size)
{
    struct allocation *allocation = memory_allocate(server->memory, kind, size);
    if (!allocation) {
        if (memory_shared_file(server->memory).failed)
            server_fail(server, "this machine would not make the shared file for managed memory");
        stop_at_memory_limit(server, call, size);
        server->failed_allocation = call->place;
        server->failed_bytes = size;
        return NULL;
    }
    allocation->origin = call->place;
    if (call->id == CALL_cudaMallocPitch || call->id == CALL_cudaMalloc3D) {
        allocation->pitch = call->arguments[2];
        allocation->row_bytes =
            call->arguments[3] < allocation->pitch ? call->arguments[3] : allocation->pitch;
    }
    if (server->gpu)
        gpu_allocated(server, allocation);
    if (kind == ALLOCATION_DEVICE && !server->setup.zeroed) {
        uint64_t poisoned = allocation->reach < MOST_POISONED ? allocation->reach : MOST_POISONED;
        memset(allocation->bytes, POISON, poisoned);
        if (server->gpu && !server->stopped)
            gpu_write(server, allocation, 0, poisoned, allocation->bytes);
    }
    watch_allocated(server->watch, allocation, kind != ALLOCATION_DEVICE);
    if (kind != ALLOCATION_DEVICE)
        host_memory_made(server, allocation);
    return allocation;
}

// Arguments: the size, flags, and any pitch and bytes in a row. Result: the address, which is null for no
// bytes.
static enum cuda_error allocate(struct server *server, struct exchange *call, enum allocation_kind kind,
                                struct allocation **made)
{
    *made = call->arguments[0] ? allocation_make(server, call, kind, call->arguments[0]) : NULL;
    call->reply.values[0] = *made ? (*made)->base : 0;
    return *made || !call->arguments[0] ? cudaSuccess : cudaErrorMemoryAllocation;
}

enum cuda_error allocate_device(struct server *server, struct exchange *call)
{
    struct allocation *allocation;
    enum cuda_error error = streams_forbid_capture(server, call, false);
    return error ? error : allocate(server, call, ALLOCATION_DEVICE, &allocation);
}

enum cuda_error allocate_managed(struct server *server, struct exchange *call)
{
    if (call->arguments[1] != MANAGED_ATTACH_GLOBAL && call->arguments[1] != MANAGED_ATTACH_HOST)
        return cudaErrorInvalidValue;
    struct allocation *allocation;
    enum cuda_error error = streams_forbid_capture(server, call, false);
    return error ? error : allocate(server, call, ALLOCATION_MANAGED, &allocation);
}

enum cuda_error allocate_pinned(struct server *server, struct exchange *call)
{
    if (call->arguments[1] > HOST_ALLOC_FLAGS)
        return cudaErrorInvalidValue;
    struct allocation *allocation = NULL;
    enum cuda_error error = streams_forbid_capture(server, call, false);
    error = error ? error : allocate(server, call, ALLOCATION_PINNED, &allocation);
    if (allocation)
        allocation->flags = (uint8_t)call->arguments[1];
    return error;
}

static bool builds_graph(const struct exchange *call)
{
    return call->graph || call->stream->capture;
}

// In a graph, the second result is the node.
enum cuda_error allocate_in_stream(struct server *server, struct exchange *call)
{
    struct allocation *allocation;
    enum cuda_error error = allocate(server, call, ALLOCATION_DEVICE, &allocation);
    if (allocation && builds_graph(call)) {
        allocation->of_graph = true;
        error = stream_submit(server, call, graph_marker(call, NODE_ALLOCATION), NULL);
        call->reply.values[1] = call->reply.values[0];
        call->reply.values[0] = allocation->base;
    } else if (allocation) {
        allocation->pooled = true;
        server->pool_used += allocation->size;
        if (server->pool_peak < server->pool_used)
            server->pool_peak = server->pool_used;
    }
    return error;
}

void allocation_release(struct server *server, struct allocation *allocation, uint32_t place)
{
    if (!allocation || allocation->freed)
        return;
    allocation->freed_by = allocation->kind == ALLOCATION_HEAP ? 0 : place;
    server->pool_used -= allocation->pooled ? allocation->size : 0;
    captures_preserve(server, allocation, 0, allocation->size);
    if (server->gpu)
        gpu_released(server, allocation);
    watch_released(server->watch, allocation);
    memory_release(server->memory, allocation);
    host_memory_freed(server, allocation);
}

static bool is_variable(const struct allocation *allocation)
{
    return allocation->name || allocation->kind == ALLOCATION_VARIABLE ||
           allocation->kind == ALLOCATION_CONSTANT;
}

void allocations_release_all(struct server *server, uint32_t place)
{
    // A release can rewrite the list.
    struct buffer bases = {0};
    for (enum memory_region region = 0; region < REGION_COUNT; region++) {
        struct allocation_list list = memory_list(server->memory, region);
        for (size_t i = 0; i < list.count; i++)
            if (!list.items[i]->freed && !is_variable(list.items[i]))
                numbers_add(&bases, list.items[i]->base);
    }
    for (size_t i = 0; i < numbers_count(&bases); i++)
        allocation_release(server, memory_find(server->memory, numbers_of(&bases)[i]), place);
    buffer_free(&bases);
}

static const char *function_that_frees(const struct allocation *allocation)
{
    if (allocation->is_array)
        return "cudaFreeArray";
    if (allocation->registered)
        return "cudaHostUnregister";
    if (allocation->kind == ALLOCATION_HEAP)
        return "free() in a kernel";
    return allocation->kind == ALLOCATION_PINNED ? "cudaFreeHost" : "cudaFree";
}

void allocations_report_leaks(struct server *server)
{
    static const enum memory_region regions[] = {REGION_DEVICE, REGION_SHARED};

    for (size_t r = 0; r < COUNT_OF(regions); r++) {
        struct allocation_list list = memory_list(server->memory, regions[r]);
        for (size_t i = 0; i < list.count; i++) {
            const struct allocation *allocation = list.items[i];
            if (allocation->freed || allocation->doomed || allocation->owned || is_variable(allocation))
                continue;
            struct log_entry entry = {.kind = FINDING_LEAK, .place.call = allocation->origin};
            if (finding_log_repeat(server->log, &entry))
                continue;
            entry.remedy = arena_printf(server->arena, "Pass it to %s() once it is no longer needed.",
                                        function_that_frees(allocation));
            reporter_finding(server, entry,
                             "The %" PRIu64 "-byte buffer of %s memory allocated here is never freed.",
                             allocation->size, allocation_kind_name(allocation));
        }
    }
}

// The allocation that the call may free, or NULL with a finding.
static struct allocation *find_to_free(struct server *server, const struct exchange *call, bool pinned)
{
    uint64_t address = call->arguments[0];
    struct allocation *allocation = allocation_at(server, address);
    struct log_entry entry = {.kind = FINDING_HOST_POINTER, .place.call = call->place};
    if (!allocation) {
        entry.remedy =
            "Memory from malloc goes to free, and from new to delete. Only what cudaMalloc gave goes "
            "to cudaFree, and what cudaMallocHost gave to cudaFreeHost.";
        reporter_finding(server, entry,
                         "%s was given a pointer that CUDA did not allocate, and returned "
                         "cudaErrorInvalidValue.",
                         call->name);
        return NULL;
    }
    entry.other = allocation_location(allocation, allocation->origin);
    entry.other_label = "allocated here";
    if (allocation->freed || allocation->doomed) {
        entry.kind = FINDING_USE_AFTER_FREE;
        entry.other = allocation_location(allocation, allocation->freed_by);
        entry.other_label = "first freed here";
        entry.remedy = "Free each buffer once. cudaDeviceReset() frees them all.";
        // Tidying after a reset is needless rather than harmful.
        entry.advice = server->reset_place && allocation->freed_by == server->reset_place;
        reporter_finding(server, entry, "%s was given memory that had already been freed at line {other}.",
                         call->name);
    } else if (address != allocation->base) {
        entry.kind = FINDING_OUT_OF_BOUNDS;
        entry.remedy = "Keep the pointer that the allocation gave, and free that.";
        reporter_finding(server, entry,
                         "%s was given a pointer %" PRIu64
                         " bytes into the buffer allocated at line {other}, so "
                         "nothing was freed.",
                         call->name, address - allocation->base);
    } else if (is_variable(allocation)) {
        entry.kind = FINDING_DEVICE_POINTER;
        entry.remedy = "A variable that is declared, rather than allocated, is never freed.";
        reporter_finding(server, entry, "%s was given the address of a __device__ or __managed__ variable.",
                         call->name);
    } else if (pinned != (allocation->kind == ALLOCATION_PINNED) || allocation->registered ||
               allocation->is_array || allocation->kind == ALLOCATION_HEAP) {
        entry.kind = allocation->kind == ALLOCATION_PINNED ? FINDING_HOST_POINTER : FINDING_DEVICE_POINTER;
        entry.remedy =
            "cudaMalloc and cudaMallocManaged pair with cudaFree; cudaMallocHost and cudaHostAlloc "
            "pair with cudaFreeHost.";
        reporter_finding(server, entry,
                         "%s cannot free the memory allocated at line {other}, which needs %s.", call->name,
                         function_that_frees(allocation));
    } else {
        return allocation;
    }
    return NULL;
}

// A graph's own memory has the same address at every launch, so here it simply stays.
static struct work doom(const struct exchange *call, struct allocation *allocation)
{
    if (allocation->of_graph) {
        allocation->owned = true;
        return graph_marker(call, NODE_FREE);
    }
    allocation->doomed = true;
    allocation->freed_by = call->place;
    struct work work = work_for(call, WORK_FREE);
    work.target = allocation->base;
    return work;
}

enum cuda_error allocation_free_after_all_work(struct server *server, struct exchange *call,
                                               struct allocation *allocation)
{
    enum cuda_error error = streams_forbid_capture(server, call, false);
    if (error)
        return error;
    return allocation ? streams_join(server, call, doom(call, allocation)) : cudaErrorInvalidValue;
}

// From here on, the first argument is a pointer.
enum cuda_error free_device(struct server *server, struct exchange *call)
{
    return call->arguments[0]
               ? allocation_free_after_all_work(server, call, find_to_free(server, call, false))
               : cudaSuccess;
}

enum cuda_error free_pinned(struct server *server, struct exchange *call)
{
    return call->arguments[0] ? allocation_free_after_all_work(server, call, find_to_free(server, call, true))
                              : cudaSuccess;
}

enum cuda_error free_in_stream(struct server *server, struct exchange *call)
{
    if (!call->arguments[0])
        return call->graph ? cudaErrorInvalidValue : cudaSuccess;
    struct allocation *allocation = find_to_free(server, call, false);
    if (!allocation)
        return cudaErrorInvalidValue;
    // A graph can free only what a graph allocated.
    if (builds_graph(call) && !allocation->of_graph)
        return cudaErrorInvalidValue;
    return stream_submit(server, call, doom(call, allocation), NULL);
}

// Then the size and flags.
enum cuda_error pointer_register(struct server *server, struct exchange *call)
{
    uint64_t address = call->arguments[0], size = call->arguments[1];
    if (!address || !size || call->arguments[2] > HOST_REGISTER_FLAGS ||
        memory_reserves(server->memory, address))
        return cudaErrorInvalidValue;
    if (size > memory_available(server->memory)) {
        stop_at_memory_limit(server, call, size);
        return cudaErrorMemoryAllocation;
    }
    struct allocation *allocation = memory_register(server->memory, address, size);
    if (!allocation)
        return cudaErrorHostMemoryAlreadyRegistered;
    allocation->origin = call->place;
    allocation->lent = call->arguments[2] & HOST_ALLOC_MAPPED;
    watch_allocated(server->watch, allocation, true);
    return cudaSuccess;
}

static struct allocation *live_at(const struct server *server, uint64_t address)
{
    struct allocation *allocation = allocation_at(server, address);
    return allocation && !allocation->freed ? allocation : NULL;
}

enum cuda_error pointer_unregister(struct server *server, struct exchange *call)
{
    struct allocation *allocation = live_at(server, call->arguments[0]);
    if (!allocation)
        return cudaErrorHostMemoryNotRegistered;
    return allocation_free_after_all_work(
        server, call, allocation->registered && allocation->base == call->arguments[0] ? allocation : NULL);
}

// Results: its address on the device, and the flags that it was allocated with.
enum cuda_error pointer_map(struct server *server, struct exchange *call)
{
    struct allocation *allocation = live_at(server, call->arguments[0]);
    if (!allocation || allocation->kind != ALLOCATION_PINNED)
        return cudaErrorInvalidValue;
    allocation->lent = allocation->registered;
    call->reply.values[0] = call->arguments[0];
    call->reply.values[1] = allocation->flags | HOST_ALLOC_MAPPED;
    return cudaSuccess;
}

// Result: its cudaMemoryType.
enum cuda_error pointer_describe(struct server *server, struct exchange *call)
{
    const struct allocation *allocation = live_at(server, call->arguments[0]);
    if (!allocation)
        call->reply.values[0] = TYPE_UNREGISTERED;
    else if (allocation_is_host_visible(allocation))
        call->reply.values[0] = allocation->kind == ALLOCATION_PINNED ? TYPE_HOST : TYPE_MANAGED;
    else
        call->reply.values[0] = TYPE_DEVICE;
    return cudaSuccess;
}

// Then the size. Managed memory has one home here, so a hint is only checked.
enum cuda_error pointer_advise(struct server *server, struct exchange *call)
{
    uint64_t address = call->arguments[0], size = call->arguments[1];
    const struct allocation *allocation = live_at(server, address);
    bool fits = allocation && allocation->kind == ALLOCATION_MANAGED &&
                size <= allocation->size - (address - allocation->base);
    return fits && (size || call->id == CALL_cudaStreamAttachMemAsync) ? cudaSuccess : cudaErrorInvalidValue;
}
