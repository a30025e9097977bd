// Calls about the device as a whole, and the program's own end.
#include "device/gpu/gpu.h"
#include "device/server/allocations.h"
#include "device/server/captures.h"
#include "device/server/objects.h"
#include "device/server/queue.h"
#include "device/server/reporter.h"
#include "device/server/streams.h"

void device_reset_limits(struct server *server)
{
    static const uint64_t defaults[LIMIT_COUNT] = {
        [LIMIT_STACK] = 1024,   [LIMIT_PRINTF] = 8650752,        [LIMIT_HEAP] = MEMORY_DEFAULT_HEAP,
        [LIMIT_SYNC_DEPTH] = 2, [LIMIT_PENDING_LAUNCHES] = 2048, [LIMIT_L2_FETCH] = 64,
    };
    memcpy(server->limits, defaults, sizeof defaults);
    memory_set_heap_limit(server->memory, MEMORY_DEFAULT_HEAP);
}

// Arguments: what the stand-in answered.
enum cuda_error device_accept(struct server *server, struct exchange *call)
{
    (void)server;
    return call->arguments[0] <= cudaErrorUnknown ? (enum cuda_error)call->arguments[0] : cudaErrorUnknown;
}

enum cuda_error device_profile(struct server *server, struct exchange *call)
{
    buffer_add_string(&call->reply_tail, server->setup.profile->name);
    return cudaSuccess;
}

// Arguments: the exit status.
enum cuda_error device_exit(struct server *server, struct exchange *call)
{
    server->exited = true;
    server->exit_status = (int)call->arguments[0];
    return cudaSuccess;
}

// Tail: the name of a function, or of a library given to dlopen. An unsupported run is not graded, so a claim
// about a function must be one that the link made true.
enum cuda_error device_unsupported(struct server *server, struct exchange *call)
{
    if (call_library_needs_gpu(call->tail.data))
        return reporter_unsupported(
            server, (struct code_location){.call = call->place},
            arena_printf(server->arena, "loading %.40s with dlopen", call->tail.data));
    if (!strings_contain(server->setup.unsupported, call->tail.data))
        return reporter_malformed(server, "a false claim that a function is unsupported");
    return reporter_unsupported(server, (struct code_location){.call = call->place}, call->tail.data);
}

enum cuda_error device_synchronize(struct server *server, struct exchange *call)
{
    enum cuda_error error = streams_forbid_capture(server, call, true);
    return error ? error : streams_join(server, call, work_for(call, WORK_NOTHING));
}

enum cuda_error device_reset(struct server *server, struct exchange *call)
{
    return streams_join(server, call, work_for(call, WORK_RESET));
}

void device_carry_out_reset(struct server *server, uint32_t place)
{
    server->reset_place = place;
    captures_preserve_all(server);
    if (server->gpu)
        gpu_reset(server);
    objects_clear(server);
    allocations_release_all(server, place);
    // As on a GPU, the reset succeeds, but a process whose kernel has faulted never gets the device back.
    server->unavailable |= queue_clear_fault(server);
    device_reset_limits(server);
    executor_place_variables(server->executor);
}

static enum cuda_error check_limit(const struct server *server, uint64_t limit)
{
    if (limit >= LIMIT_COUNT)
        return cudaErrorInvalidValue;
    if (limit == LIMIT_SYNC_DEPTH && server->setup.profile->architecture >= 90)
        return cudaErrorUnsupportedLimit;
    return cudaSuccess;
}

// Arguments: the limit.
enum cuda_error device_get_limit(struct server *server, struct exchange *call)
{
    enum cuda_error error = check_limit(server, call->arguments[0]);
    call->reply.values[0] = error ? 0 : server->limits[call->arguments[0]];
    return error;
}

// Arguments: the limit and its value.
enum cuda_error device_set_limit(struct server *server, struct exchange *call)
{
    uint64_t limit = call->arguments[0], value = call->arguments[1];
    enum cuda_error error = check_limit(server, limit);
    if (error)
        return error;
    if ((limit == LIMIT_STACK && value > 512 * KIB) || (limit == LIMIT_L2_FETCH && value > 128))
        return cudaErrorInvalidValue;
    if (server->gpu)
        gpu_set_limit(server, (enum device_limit)limit, value);
    if (limit == LIMIT_HEAP)
        memory_set_heap_limit(server->memory, value);
    server->limits[limit] = limit == LIMIT_STACK ? (value + 15) / 16 * 16 : value;
    return cudaSuccess;
}

// Results: free and total bytes. A program that takes a share of what is free stays within the run's limit.
enum cuda_error device_memory_info(struct server *server, struct exchange *call)
{
    uint64_t total = server->setup.profile->memory_bytes, available = memory_available(server->memory);
    uint64_t beyond = server->setup.memory_limit > total ? server->setup.memory_limit - total : 0;
    call->reply.values[0] = available > beyond ? available - beyond : 0;
    call->reply.values[1] = total;
    return cudaSuccess;
}

// Results: the bytes in use from cudaMallocAsync, and the most that there have been.
enum cuda_error device_pool_usage(struct server *server, struct exchange *call)
{
    call->reply.values[0] = server->pool_used;
    call->reply.values[1] = server->pool_peak;
    return cudaSuccess;
}
