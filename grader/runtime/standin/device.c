// The device as a whole: errors, properties, limits and settings. There is one device, number 0.
#include "runtime/standin/standin.h"

#include "profile/attributes.h"

#include <stdio.h>

#define DEVICE_FLAGS 0xff
#define DEVICE_MAP_HOST 8
#define BUS_ID "0000:01:00.0"

static const struct profile *_Atomic profile;
// They change nothing here, but a program may read them back.
static _Atomic int device_flags, cache_config, shared_config = 1;

const struct profile *device_profile_in_use(void)
{
    if (!profile) {
        struct buffer name = {0};
        ASK(internal(CALL_find_profile), .reply_tail = &name);
        profile = profile_find(name.data);
        buffer_free(&name);
    }
    return profile;
}

static int answer_with(struct caller caller, int *into, int value)
{
    if (into)
        *into = value;
    return standin_note(caller, into ? cudaSuccess : cudaErrorInvalidValue);
}

static int choose(struct caller caller, int device)
{
    return standin_note(caller, device ? cudaErrorInvalidDevice : cudaSuccess);
}

static int set(struct caller caller, _Atomic int *setting, unsigned value, unsigned most)
{
    if (value <= most)
        *setting = (int)value;
    return standin_note(caller, value <= most ? cudaSuccess : cudaErrorInvalidValue);
}

static int get_properties(struct caller caller, void *properties, int device)
{
    if (properties && !device)
        profile_fill_properties(device_profile_in_use(), standin_cudart_version(), properties);
    return properties ? choose(caller, device) : standin_note(caller, cudaErrorInvalidValue);
}

static int get_attribute(struct caller caller, int *into, int attribute, int device)
{
    int value = 0;
    if (device)
        return choose(caller, device);
    bool exists = profile_attribute(device_profile_in_use(), attribute, &value);
    return answer_with(caller, exists ? into : NULL, value);
}

static int get_priorities(struct caller caller, int *least, int *greatest)
{
    if (least)
        *least = 0;
    if (greatest)
        *greatest = STREAM_HIGHEST_PRIORITY;
    return standin_note(caller, cudaSuccess);
}

static int get_bus_id(struct caller caller, char *text, int size, int device)
{
    if (text && size > 0 && !device)
        snprintf(text, (size_t)size, BUS_ID);
    return text && size > 0 ? choose(caller, device) : standin_note(caller, cudaErrorInvalidValue);
}

static int reset(struct caller caller)
{
    device_flags = cache_config = 0;
    return ASK(caller, 0).error;
}

HOOK(int, cudaGetLastError, (void))
{
    return standin_note(internal(CALL_cudaGetLastError), standin_last_error(true));
}

HOOK(int, cudaPeekAtLastError, (void))
{
    return standin_note(internal(CALL_cudaPeekAtLastError), standin_last_error(false));
}

HOOK(const char *, cudaGetErrorName, (int error))
{
    standin_note(internal(CALL_cudaGetErrorName), error);
    return cuda_error_name(error);
}

HOOK(const char *, cudaGetErrorString, (int error))
{
    standin_note(internal(CALL_cudaGetErrorString), error);
    return cuda_error_text(error);
}

// clang-format off
CALL(cudaDeviceSynchronize, (void), ASK(caller, 0).error)
CALL(cudaDeviceReset, (void), reset(caller))
CALL(cudaDeviceGetLimit, (size_t *value, unsigned limit), GIVE(value, 0, ASK(caller, .arguments = {limit})))
CALL(cudaDeviceSetLimit, (unsigned limit, size_t value), ASK(caller, .arguments = {limit, value}).error)

// Old names, which CUDA 12 still has.
CALL(cudaThreadSynchronize, (void), ASK(caller, 0).error)
CALL(cudaThreadExit, (void), reset(caller))
CALL(cudaThreadGetLimit, (size_t *value, unsigned limit),
     GIVE(value, 0, ASK(caller, .arguments = {limit})))
CALL(cudaThreadSetLimit, (unsigned limit, size_t value),
     ASK(caller, .arguments = {limit, value}).error)
CALL(cudaThreadSetCacheConfig, (unsigned config), set(caller, &cache_config, config, 3))

CALL(cudaGetDeviceCount, (int *count), answer_with(caller, count, 1))
CALL(cudaGetDevice, (int *device), answer_with(caller, device, 0))
CALL(cudaChooseDevice, (int *device), answer_with(caller, device, 0))
CALL(cudaSetDevice, (int device), choose(caller, device))
CALL(cudaInitDevice, (int device), choose(caller, device))
CALL(cudaSetValidDevices, (const int *devices, int count), choose(caller, count > 1 || (count && devices && *devices)))
CALL(cudaGetDeviceProperties, (void *properties, int device), get_properties(caller, properties, device))
CALL(cudaGetDeviceProperties_v2, (void *properties, int device),
     get_properties(caller, properties, device))
CALL(cudaDeviceGetAttribute, (int *value, int attribute, int device), get_attribute(caller, value, attribute, device))
CALL(cudaDeviceGetStreamPriorityRange, (int *least, int *greatest), get_priorities(caller, least, greatest))
CALL(cudaDeviceGetPCIBusId, (char *text, int size, int device), get_bus_id(caller, text, size, device))
CALL(cudaDeviceGetByPCIBusId, (int *device, const char *text),
     text && strcmp(text, BUS_ID) == 0 ? answer_with(caller, device, 0) : choose(caller, 1))
CALL(cudaDriverGetVersion, (int *version), answer_with(caller, version, standin_cudart_version()))
CALL(cudaRuntimeGetVersion, (int *version), answer_with(caller, version, standin_cudart_version()))

CALL(cudaGetDeviceFlags, (int *flags), answer_with(caller, flags, device_flags | DEVICE_MAP_HOST))
CALL(cudaSetDeviceFlags, (unsigned flags), set(caller, &device_flags, flags, DEVICE_FLAGS))
CALL(cudaDeviceGetCacheConfig, (int *config), answer_with(caller, config, cache_config))
CALL(cudaDeviceSetCacheConfig, (unsigned config), set(caller, &cache_config, config, 3))
CALL(cudaDeviceGetSharedMemConfig, (int *config), answer_with(caller, config, shared_config))
CALL(cudaDeviceSetSharedMemConfig, (unsigned config), set(caller, &shared_config, config > 2 ? config : 1, 2))
CALL(cudaCtxResetPersistingL2Cache, (void), standin_note(caller, cudaSuccess))
CALL(cudaProfilerStart, (void), standin_note(caller, cudaSuccess))
CALL(cudaProfilerStop, (void), standin_note(caller, cudaSuccess))

CALL(cudaDeviceCanAccessPeer, (int *can, int device, int peer),
     device || peer ? choose(caller, 1) : answer_with(caller, can, 0))
CALL(cudaDeviceEnablePeerAccess, (int peer), standin_note(caller, peer ? cudaErrorInvalidDevice : cudaErrorPeerAccessUnsupported))
CALL(cudaDeviceDisablePeerAccess, (int peer), standin_note(caller, peer ? cudaErrorInvalidDevice : cudaErrorPeerAccessNotEnabled))
// clang-format on
