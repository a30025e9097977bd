// Streams, events and host functions.
#include "runtime/standin/standin.h"

#include "profile/profile.h"

static int create(struct caller caller, uint64_t *handle, unsigned flags, int priority)
{
    return handle ? GIVE(handle, 0, ASK(caller, .arguments = {flags, (uint64_t)priority}))
                  : cudaErrorInvalidValue;
}

static struct device_reply ask(struct caller caller, uint64_t stream, uint64_t event, unsigned flags)
{
    return ASK(caller, .stream = stream, .arguments = {event, flags});
}

static int call_back(struct caller caller, uint64_t stream, const void *function, void *argument)
{
    return ASK(caller, .stream = stream, .arguments = {address_of(function), address_of(argument), stream})
        .error;
}

static int elapsed(struct caller caller, float *milliseconds, uint64_t start, uint64_t stop)
{
    if (!milliseconds)
        return cudaErrorInvalidValue;
    struct device_reply answer = ASK(caller, .arguments = {start, stop});
    if (!answer.error)
        *milliseconds = (float)((double)(int64_t)answer.values[0] / device_profile_in_use()->clock_khz);
    return answer.error;
}

// clang-format off
CALL(cudaStreamCreate, (uint64_t *stream), create(caller, stream, 0, 0))
CALL(cudaStreamCreateWithFlags, (uint64_t *stream, unsigned flags), create(caller, stream, flags, 0))
CALL(cudaStreamCreateWithPriority, (uint64_t *stream, unsigned flags, int priority), create(caller, stream, flags, priority))
CALL(cudaStreamDestroy, (uint64_t stream), ask(caller, stream, 0, 0).error)
ASYNC_CALL(cudaStreamSynchronize, (uint64_t stream), ask(caller, stream, 0, 0).error)
ASYNC_CALL(cudaStreamQuery, (uint64_t stream), ask(caller, stream, 0, 0).error)
ASYNC_CALL(cudaStreamWaitEvent, (uint64_t stream, uint64_t event), ask(caller, stream, event, 0).error)
ASYNC_CALL(cudaStreamGetFlags, (uint64_t stream, unsigned *flags), GIVE(flags, 0, ask(caller, stream, 0, 0)))
ASYNC_CALL(cudaStreamGetPriority, (uint64_t stream, int *priority), GIVE(priority, 1, ask(caller, stream, 0, 0)))
ASYNC_CALL(cudaStreamGetId, (uint64_t stream, uint64_t *id), GIVE(id, 2, ask(caller, stream, 0, 0)))
ASYNC_CALL(cudaStreamGetDevice, (uint64_t stream, int *device), GIVE(device, 3, ask(caller, stream, 0, 0)))
// A stream's attributes only tune caches and waiting.
ASYNC_CALL(cudaStreamSetAttribute, (uint64_t stream), ask(caller, stream, 0, 0).error)
ASYNC_CALL(cudaStreamAddCallback, (uint64_t stream, const void *function, void *argument, unsigned flags),
           flags ? cudaErrorInvalidValue : call_back(caller, stream, function, argument))
#define HOST_FUNCTION (uint64_t stream, const void *function, void *argument)
ASYNC_CALL(cudaLaunchHostFunc, HOST_FUNCTION, call_back(caller, stream, function, argument))
ASYNC_CALL(cudaLaunchHostFunc_v2, HOST_FUNCTION, call_back(caller, stream, function, argument))

CALL(cudaEventCreate, (uint64_t *event), create(caller, event, 0, 0))
CALL(cudaEventCreateWithFlags, (uint64_t *event, unsigned flags), create(caller, event, flags, 0))
CALL(cudaEventDestroy, (uint64_t event), ask(caller, 0, event, 0).error)
ASYNC_CALL(cudaEventRecord, (uint64_t event, uint64_t stream), ask(caller, stream, event, 0).error)
ASYNC_CALL(cudaEventRecordWithFlags, (uint64_t event, uint64_t stream, unsigned flags), ask(caller, stream, event, flags).error)
CALL(cudaEventSynchronize, (uint64_t event), ask(caller, 0, event, 0).error)
CALL(cudaEventQuery, (uint64_t event), ask(caller, 0, event, 0).error)
#define ELAPSED (float *milliseconds, uint64_t start, uint64_t stop)
CALL(cudaEventElapsedTime, ELAPSED, elapsed(caller, milliseconds, start, stop))
CALL(cudaEventElapsedTime_v2, ELAPSED, elapsed(caller, milliseconds, start, stop))
// clang-format on
