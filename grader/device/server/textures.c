// CUDA arrays, and the texture and surface objects that read them or plain memory.
#include "device/server/textures.h"

#include "device/exec/isa/texture.h"
#include "device/server/allocations.h"
#include "device/server/objects.h"
#include "device/server/reporter.h"
#include "device/server/streams.h"

#define TEXTURE_ALIGNMENT 512
#define PITCH_ALIGNMENT 32
#define MOST_TEXELS_ALONG 131072

enum {
    ARRAY_CUBEMAP = 4,
};

struct texture_object {
    struct texture texture;
    struct texture_request request;
};

static unsigned channels_of(const struct channel_format *format)
{
    unsigned channels = 0;
    while (channels < 4 && format->bits[channels])
        channels++;
    return channels;
}

// In bytes. 0 for a format that no texture can have.
static uint64_t texel_size(const struct channel_format *format)
{
    unsigned channels = channels_of(format);
    int bits = format->bits[0];
    for (unsigned i = 0; i < 4; i++)
        if (format->bits[i] != (i < channels ? bits : 0))
            return 0;
    if (channels == 3 || (bits != 8 && bits != 16 && bits != 32) || format->kind < 0 ||
        format->kind > TEXTURE_FLOAT || (format->kind == TEXTURE_FLOAT && bits == 8))
        return 0;
    return channels * (unsigned)bits / 8;
}

// Tail: an array_request.
enum cuda_error array_allocate(struct server *server, struct exchange *call)
{
    struct array_request shape;
    if (!exchange_read(server, call, &shape, sizeof shape))
        return cudaErrorUnknown;
    // The kind after the floats means "none"; those after it are packed and compressed formats.
    if (shape.format.kind > TEXTURE_FLOAT + 1)
        return reporter_unsupported(server, (struct code_location){.call = call->place}, "this texel format");
    uint64_t element_size = texel_size(&shape.format), size = element_size;
    if (!element_size)
        return cudaErrorInvalidChannelDescriptor;
    for (int axis = 0; axis < 3; axis++) {
        if (shape.size[axis] > MOST_TEXELS_ALONG || !shape.size[0])
            return cudaErrorInvalidValue;
        size *= shape.size[axis] ? shape.size[axis] : 1;
    }
    if (shape.flags & ARRAY_CUBEMAP &&
        (shape.size[0] != shape.size[1] || !shape.size[2] || shape.size[2] % 6))
        return cudaErrorInvalidValue;
    struct allocation *allocation = allocation_make(server, call, ALLOCATION_DEVICE, size);
    if (!allocation)
        return cudaErrorMemoryAllocation;
    allocation->is_array = true;
    struct array *array = server_allocate(sizeof *array);
    *array = (struct array){shape, allocation->base, element_size};
    call->reply.values[0] = object_add(server, OBJECT_ARRAY, array, NULL);
    return cudaSuccess;
}

// Arguments: the array.
enum cuda_error array_free(struct server *server, struct exchange *call)
{
    const struct array *array = object_find(server, OBJECT_ARRAY, call->arguments[0]);
    if (!array)
        return call->arguments[0] ? cudaErrorInvalidResourceHandle : cudaSuccess;
    enum cuda_error error =
        allocation_free_after_all_work(server, call, allocation_at(server, array->address));
    if (!error)
        object_remove(server, call->arguments[0]);
    return error;
}

enum cuda_error array_describe(struct server *server, struct exchange *call)
{
    const struct array *array = object_find(server, OBJECT_ARRAY, call->arguments[0]);
    if (array)
        buffer_add(&call->reply_tail, &array->shape, sizeof array->shape);
    return array ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

static enum cuda_error lay_over_array(const struct server *server, uint64_t handle, struct texture *texture,
                                      struct channel_format *format)
{
    const struct array *array = object_find(server, OBJECT_ARRAY, handle);
    if (!array)
        return cudaErrorInvalidResourceHandle;
    *format = array->shape.format;
    texture->address = array->address;
    texture->row_pitch = array->shape.size[0] * array->element_size;
    texture->slice_pitch = texture->row_pitch * (array->shape.size[1] ? array->shape.size[1] : 1);
    for (int axis = 0; axis < 3; axis++)
        texture->size[axis] = (uint32_t)array->shape.size[axis];
    return cudaSuccess;
}

static enum cuda_error lay_over_memory(const struct server *server,
                                       const struct resource_description *resource, struct texture *texture)
{
    uint64_t size = texel_size(&resource->format);
    const struct allocation *allocation = allocation_at(server, resource->address);
    if (!size)
        return cudaErrorInvalidChannelDescriptor;
    if (!allocation || allocation->freed || resource->address % TEXTURE_ALIGNMENT)
        return cudaErrorInvalidValue;
    texture->address = resource->address;
    texture->linear_memory = resource->type == RESOURCE_LINEAR;
    if (texture->linear_memory) {
        texture->size[0] = (uint32_t)(resource->width / size);
        texture->row_pitch = texture->slice_pitch = resource->width;
        return resource->width / size <= INT32_MAX ? cudaSuccess : cudaErrorInvalidValue;
    }
    if (!resource->width || !resource->height || resource->width > MOST_TEXELS_ALONG ||
        resource->height > MOST_TEXELS_ALONG || resource->pitch % PITCH_ALIGNMENT ||
        resource->pitch < resource->width * size || resource->pitch > 2 * MIB)
        return cudaErrorInvalidValue;
    texture->size[0] = (uint32_t)resource->width;
    texture->size[1] = (uint32_t)resource->height;
    texture->row_pitch = resource->pitch;
    texture->slice_pitch = resource->pitch * resource->height;
    return cudaSuccess;
}

static enum cuda_error set_sampling(const struct sampling_description *sampling, struct texture *texture)
{
    if (sampling->filter_mode > 1 || sampling->read_mode > 1)
        return cudaErrorInvalidValue;
    for (int axis = 0; axis < 3; axis++) {
        if (sampling->address_modes[axis] > TEXTURE_BORDER)
            return cudaErrorInvalidValue;
        texture->address_modes[axis] = sampling->address_modes[axis];
    }
    texture->filtered = sampling->filter_mode;
    texture->normalized_read = sampling->read_mode;
    texture->normalized_coordinates = sampling->normalized_coordinates;
    texture->srgb = sampling->srgb;
    memcpy(texture->border, sampling->border, sizeof texture->border);
    if (texture->normalized_read && (texture->kind == TEXTURE_FLOAT || texture->channel_bits == 32))
        return cudaErrorInvalidNormSetting;
    if (texture->filtered && texture->kind != TEXTURE_FLOAT && !texture->normalized_read)
        return cudaErrorInvalidFilterSetting;
    return cudaSuccess;
}

// Arguments: whether there is a resource view. Tail: a texture_request.
enum cuda_error texture_create(struct server *server, struct exchange *call)
{
    struct texture_object made = {0};
    if (!exchange_read(server, call, &made.request, sizeof made.request))
        return cudaErrorUnknown;
    if (server->gpu)
        return reporter_unsupported(server, (struct code_location){.call = call->place},
                                    "textures and surfaces");
    if (call->arguments[0])
        return reporter_unsupported(server, (struct code_location){.call = call->place},
                                    "textures with a resource view");
    const struct resource_description *resource = &made.request.resource;
    struct channel_format format = resource->format;
    enum cuda_error error = cudaErrorInvalidValue;
    if (resource->type == RESOURCE_ARRAY)
        error = lay_over_array(server, resource->address, &made.texture, &format);
    else if (call->id == CALL_cudaCreateTextureObject &&
             (resource->type == RESOURCE_LINEAR || resource->type == RESOURCE_PITCHED))
        error = lay_over_memory(server, resource, &made.texture);
    if (error)
        return error;
    made.texture.kind = format.kind;
    made.texture.channels = channels_of(&format);
    made.texture.channel_bits = (unsigned)format.bits[0];
    if ((error = set_sampling(&made.request.sampling, &made.texture)))
        return error;
    struct texture_object *object = server_allocate(sizeof *object);
    *object = made;
    call->reply.values[0] = object_add(server, OBJECT_TEXTURE, object, NULL);
    return cudaSuccess;
}

// Arguments: the object. Kernels that are already queued may still read it, so it goes when they have run.
enum cuda_error texture_destroy(struct server *server, struct exchange *call)
{
    if (!object_find(server, OBJECT_TEXTURE, call->arguments[0]))
        return call->arguments[0] ? cudaErrorInvalidValue : cudaSuccess;
    struct work work = work_for(call, WORK_FORGET);
    work.target = call->arguments[0];
    enum cuda_error error = streams_join(server, call, work);
    call->reply.op_id = 0;
    return error;
}

enum cuda_error texture_describe(struct server *server, struct exchange *call)
{
    const struct texture_object *object = object_find(server, OBJECT_TEXTURE, call->arguments[0]);
    if (object)
        buffer_add(&call->reply_tail, &object->request, sizeof object->request);
    return object ? cudaSuccess : cudaErrorInvalidValue;
}

const struct texture *texture_find(void *server, uint64_t handle)
{
    const struct texture_object *object = object_find(server, OBJECT_TEXTURE, handle);
    return object ? &object->texture : NULL;
}
