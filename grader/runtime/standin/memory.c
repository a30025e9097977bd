// Allocation, arrays, textures, and questions about pointers.
#include "runtime/standin/standin.h"

#define PITCH_ALIGNMENT 512
#define THE_POOL UINT64_C(0x1e0000000000)

// As cudaMemPoolAttr.
enum {
    POOL_RELEASE_THRESHOLD = 4,
    POOL_RESERVED_NOW,
    POOL_RESERVED_PEAK,
    POOL_USED_NOW,
    POOL_USED_PEAK,
};

// cudaPointerAttributes
struct pointer_attributes {
    int type, device;
    const void *on_device, *on_host;
};

// cudaMemLocation, or in CUDA 12's older calls a device's number.
union location {
    struct {
        int type, id;
    };
    int device;
};

static _Atomic uint64_t pool_settings[POOL_RELEASE_THRESHOLD + 1] = {0, 1, 1, 1, 0};

static int allocate(struct caller caller, void **pointer, size_t size, unsigned flags, uint64_t stream)
{
    if (!pointer)
        return cudaErrorInvalidValue;
    struct device_reply answer = ASK(caller, .stream = stream, .arguments = {size, flags});
    *pointer = pointer_to(answer.values[0]);
    return answer.error;
}

static int allocate_rows(struct caller caller, void **pointer, size_t *pitch, struct triple extent)
{
    if (!pointer || !pitch)
        return cudaErrorInvalidValue;
    size_t size, padded = (extent.x + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    if (padded < extent.x || __builtin_mul_overflow(padded, extent.y, &size) ||
        __builtin_mul_overflow(size, extent.z, &size))
        size = SIZE_MAX;
    *pitch = size ? padded : 0;
    struct device_reply answer = ASK(caller, .arguments = {size, 0, *pitch, extent.x});
    *pointer = pointer_to(answer.values[0]);
    return answer.error;
}

static int allocate_3d(struct caller caller, struct pitched_pointer *result, struct triple extent)
{
    if (!result)
        return cudaErrorInvalidValue;
    *result = (struct pitched_pointer){.width = extent.x, .height = extent.y};
    return allocate_rows(caller, &result->pointer, &result->pitch, extent);
}

static struct device_reply ask_about(struct caller caller, const void *pointer, size_t size, uint64_t stream)
{
    return ASK(caller, .stream = stream, .arguments = {address_of(pointer), size});
}

static int describe_pointer(struct caller caller, struct pointer_attributes *attributes, const void *pointer)
{
    struct device_reply answer = ask_about(caller, pointer, 0, 0);
    int type = (int)answer.values[0];
    if (!attributes)
        return cudaErrorInvalidValue;
    *attributes = (struct pointer_attributes){
        .type = type,
        .device = type == TYPE_UNREGISTERED ? -2 : 0,
        .on_device = type == TYPE_UNREGISTERED ? NULL : pointer,
        .on_host = type == TYPE_DEVICE ? NULL : pointer,
    };
    return answer.error;
}

// CUDA 13 gave the names of the old calls to their _v2 forms.
static bool takes_location(void)
{
    return standin_cudart_version() >= 13000;
}

static int hint(struct caller caller, const void *pointer, size_t size, union location where,
                bool is_location, uint64_t stream)
{
    const int on_device = 1, on_host = -1;
    int device = !is_location ? where.device : where.type == on_device ? where.id : on_host;
    int error = ask_about(caller, pointer, size, stream).error;
    return !error && device > 0 ? cudaErrorInvalidDevice : error;
}

static int memory_info(struct caller caller, size_t *free_bytes, size_t *total_bytes)
{
    struct device_reply answer = ASK(caller, 0);
    if (free_bytes)
        GIVE(free_bytes, 0, answer);
    return total_bytes ? GIVE(total_bytes, 1, answer) : answer.error;
}

static int give_pool(struct caller caller, uint64_t *pool, int device)
{
    if (pool)
        *pool = THE_POOL;
    return standin_note(caller, !pool    ? cudaErrorInvalidValue
                                : device ? cudaErrorInvalidDevice
                                         : cudaSuccess);
}

static int set_pool_attribute(struct caller caller, unsigned attribute, const void *value)
{
    if (!value || attribute == 0 || attribute > POOL_USED_PEAK)
        return standin_note(caller, cudaErrorInvalidValue);
    if (attribute <= POOL_RELEASE_THRESHOLD)
        pool_settings[attribute] =
            attribute == POOL_RELEASE_THRESHOLD ? *(const uint64_t *)value : *(const uint32_t *)value;
    return standin_note(caller, cudaSuccess);
}

static int get_pool_attribute(struct caller caller, unsigned attribute, void *value)
{
    struct device_reply answer = ASK(caller, 0);
    if (attribute == 0 || attribute > POOL_USED_PEAK)
        return cudaErrorInvalidValue;
    if (attribute <= POOL_RELEASE_THRESHOLD)
        answer.values[0] = pool_settings[attribute];
    return standin_give(answer, attribute == POOL_RESERVED_PEAK || attribute == POOL_USED_PEAK, value,
                        attribute < POOL_RELEASE_THRESHOLD ? sizeof(uint32_t) : sizeof(uint64_t));
}

static int allocate_array(struct caller caller, uint64_t *array, const struct channel_format *format,
                          struct triple extent, unsigned flags)
{
    if (!array || !format)
        return cudaErrorInvalidValue;
    struct array_request request = {{extent.x, extent.y, extent.z}, *format, flags};
    return GIVE(array, 0, ASK(caller, .tail = {(const char *)&request, sizeof request}));
}

// Fills `into` from the tail of the reply.
static int describe_object(struct caller caller, uint64_t handle, void *into, size_t offset, size_t size)
{
    struct buffer reply = {0};
    int error = into ? ASK(caller, .arguments = {handle}, .reply_tail = &reply).error : cudaErrorInvalidValue;
    if (!error)
        memcpy(into, reply.data + offset, size);
    buffer_free(&reply);
    return error;
}

static int describe_array(struct caller caller, struct channel_format *format, struct triple *extent,
                          unsigned *flags, uint64_t array)
{
    struct array_request shape = {0};
    int error = describe_object(caller, array, &shape, 0, sizeof shape);
    if (!error && format)
        *format = shape.format;
    if (!error && extent)
        *extent = (struct triple){shape.size[0], shape.size[1], shape.size[2]};
    if (!error && flags)
        *flags = shape.flags;
    return error;
}

static int create_texture(struct caller caller, uint64_t *object, const struct resource_description *resource,
                          const struct sampling_description *sampling, const void *view)
{
    if (!object || !resource || !sampling)
        return cudaErrorInvalidValue;
    struct texture_request request = {*resource, *sampling};
    return GIVE(object, 0,
                ASK(caller, .arguments = {view != NULL}, .tail = {(const char *)&request, sizeof request}));
}

HOOK(struct channel_format, cudaCreateChannelDesc, (int x, int y, int z, int w, int kind))
{
    return (struct channel_format){{x, y, z, w}, kind};
}

// clang-format off
CALL(cudaMalloc, (void **pointer, size_t size), allocate(caller, pointer, size, 0, 0))
CALL(cudaMallocManaged, (void **pointer, size_t size, unsigned flags), allocate(caller, pointer, size, flags, 0))
CALL(cudaMallocHost, (void **pointer, size_t size), allocate(caller, pointer, size, 0, 0))
CALL(cudaHostAlloc, (void **pointer, size_t size, unsigned flags), allocate(caller, pointer, size, flags, 0))
CALL(cudaMallocPitch, (void **pointer, size_t *pitch, size_t width, size_t height),
     allocate_rows(caller, pointer, pitch, (struct triple){width, height, 1}))
CALL(cudaMalloc3D, (struct pitched_pointer *result, struct triple extent), allocate_3d(caller, result, extent))
ASYNC_CALL(cudaMallocAsync, (void **pointer, size_t size, uint64_t stream), allocate(caller, pointer, size, 0, stream))
ASYNC_CALL(cudaMallocFromPoolAsync, (void **pointer, size_t size, uint64_t pool, uint64_t stream),
           pool == THE_POOL ? allocate(caller, pointer, size, 0, stream) : cudaErrorInvalidValue)
CALL(cudaFree, (void *pointer), ask_about(caller, pointer, 0, 0).error)
CALL(cudaFreeHost, (void *pointer), ask_about(caller, pointer, 0, 0).error)
ASYNC_CALL(cudaFreeAsync, (void *pointer, uint64_t stream), ask_about(caller, pointer, 0, stream).error)
CALL(cudaMemGetInfo, (size_t *free_bytes, size_t *total_bytes), memory_info(caller, free_bytes, total_bytes))

CALL(cudaHostRegister, (void *pointer, size_t size, unsigned flags),
     ASK(caller, .arguments = {address_of(pointer), size, flags}).error)
CALL(cudaHostUnregister, (void *pointer), ask_about(caller, pointer, 0, 0).error)
CALL(cudaHostGetDevicePointer, (void **result, void *pointer, unsigned flags),
     flags ? cudaErrorInvalidValue : GIVE(result, 0, ask_about(caller, pointer, 0, 0)))
CALL(cudaHostGetFlags, (unsigned *flags, void *pointer), GIVE(flags, 1, ask_about(caller, pointer, 0, 0)))
CALL(cudaPointerGetAttributes, (struct pointer_attributes *attributes, const void *pointer),
     describe_pointer(caller, attributes, pointer))

ASYNC_CALL(cudaMemPrefetchAsync, (const void *pointer, size_t size, union location where, uint64_t fourth, uint64_t fifth),
           hint(caller, pointer, size, where, takes_location(), takes_location() ? fifth : fourth))
ASYNC_CALL(cudaMemPrefetchAsync_v2, (const void *pointer, size_t size, union location where, unsigned flags, uint64_t stream),
           flags ? cudaErrorInvalidValue : hint(caller, pointer, size, where, true, stream))
// The first two kinds of advice are about reading, and ignore the place.
#define ADVISE (const void *pointer, size_t size, int advice, union location where)
CALL(cudaMemAdvise, ADVISE, hint(caller, pointer, size, advice > 2 ? where : (union location){0}, takes_location(), 0))
CALL(cudaMemAdvise_v2, ADVISE,
     hint(caller, pointer, size, advice > 2 ? where : (union location){0}, true, 0))
ASYNC_CALL(cudaStreamAttachMemAsync, (uint64_t stream, void *pointer, size_t size),
           ask_about(caller, pointer, size, stream).error)

// Every pool is the same one.
CALL(cudaDeviceGetDefaultMemPool, (uint64_t *pool, int device), give_pool(caller, pool, device))
CALL(cudaDeviceGetMemPool, (uint64_t *pool, int device), give_pool(caller, pool, device))
CALL(cudaMemPoolCreate, (uint64_t *pool), give_pool(caller, pool, 0))
CALL(cudaDeviceSetMemPool, (int device), standin_note(caller, device ? cudaErrorInvalidDevice : cudaSuccess))
CALL(cudaMemPoolDestroy, (void), standin_note(caller, cudaSuccess))
CALL(cudaMemPoolTrimTo, (void), standin_note(caller, cudaSuccess))
CALL(cudaMemPoolSetAttribute, (uint64_t pool, unsigned attribute, const void *value),
     pool == THE_POOL ? set_pool_attribute(caller, attribute, value) : cudaErrorInvalidValue)
CALL(cudaMemPoolGetAttribute, (uint64_t pool, unsigned attribute, void *value),
     pool == THE_POOL ? get_pool_attribute(caller, attribute, value) : cudaErrorInvalidValue)

CALL(cudaMallocArray, (uint64_t *array, const struct channel_format *format, size_t width, size_t height, unsigned flags),
     allocate_array(caller, array, format, (struct triple){width, height, 0}, flags))
CALL(cudaMalloc3DArray, (uint64_t *array, const struct channel_format *format, struct triple extent, unsigned flags),
     allocate_array(caller, array, format, extent, flags))
CALL(cudaFreeArray, (uint64_t array), ASK(caller, .arguments = {array}).error)
CALL(cudaArrayGetInfo, (struct channel_format *format, struct triple *extent, unsigned *flags, uint64_t array),
     describe_array(caller, format, extent, flags, array))
CALL(cudaGetChannelDesc, (struct channel_format *format, uint64_t array), describe_array(caller, format, NULL, NULL, array))

CALL(cudaCreateTextureObject,
     (uint64_t *object, const struct resource_description *resource, const struct sampling_description *sampling,
      const void *view),
     create_texture(caller, object, resource, sampling, view))
CALL(cudaCreateSurfaceObject, (uint64_t *object, const struct resource_description *resource),
     create_texture(caller, object, resource, &(struct sampling_description){0}, NULL))
CALL(cudaDestroyTextureObject, (uint64_t object), ASK(caller, .arguments = {object}).error)
CALL(cudaDestroySurfaceObject, (uint64_t object), ASK(caller, .arguments = {object}).error)
CALL(cudaGetTextureObjectResourceDesc, (struct resource_description *into, uint64_t object),
     describe_object(caller, object, into, 0, sizeof *into))
CALL(cudaGetSurfaceObjectResourceDesc, (struct resource_description *into, uint64_t object),
     describe_object(caller, object, into, 0, sizeof *into))
CALL(cudaGetTextureObjectTextureDesc, (struct sampling_description *into, uint64_t object),
     describe_object(caller, object, into, offsetof(struct texture_request, sampling), sizeof *into))
// clang-format on
