// Every form of copy and memset, put into the one form that the device takes.
#include "runtime/standin/standin.h"

struct copy_3d {
    uint64_t from_array;
    struct triple from_position;
    struct pitched_pointer from;
    uint64_t to_array;
    struct triple to_position;
    struct pitched_pointer to;
    struct triple extent;
    int kind;
};

static struct copy_side rows_at(const void *pointer, size_t pitch)
{
    return (struct copy_side){.form = modules_is_placeholder(pointer) ? SIDE_SYMBOL_AS_POINTER : SIDE_POINTER,
                              .address = address_of(pointer),
                              .pitch = pitch,
                              .block_size = heap_block_size(pointer)};
}

static struct copy_side at(const void *pointer)
{
    return rows_at(pointer, 0);
}

static struct copy_side in_array(uint64_t array, size_t x, size_t y)
{
    return (struct copy_side){.form = SIDE_ARRAY, .address = array, .x = x, .y = y};
}

static struct copy_side in_symbol(const void *symbol, size_t offset)
{
    struct copy_side side = {.x = offset};
    uint64_t size;
    side.form = modules_find_variable(symbol, &side.address, &size) ? SIDE_SYMBOL : SIDE_UNKNOWN_SYMBOL;
    return side;
}

static struct copy_side in_volume(uint64_t array, struct pitched_pointer pointer, struct triple position)
{
    struct copy_side side = array ? in_array(array, 0, 0) : rows_at(pointer.pointer, pointer.pitch);
    side.rows = pointer.height;
    side.x = position.x;
    side.y = position.y;
    side.z = position.z;
    return side;
}

static struct device_reply submit(struct caller caller, struct copy_request request, uint64_t stream)
{
    return ASK(caller, .stream = stream, .tail = {(const char *)&request, sizeof request});
}

static struct device_reply linear(struct caller caller, struct copy_side to, struct copy_side from,
                                  size_t size, int kind, uint64_t stream)
{
    return submit(caller, (struct copy_request){to, from, size, 1, 1, (uint32_t)kind, COPY_LINEAR, 0, 0},
                  stream);
}

static int straight(struct caller caller, struct copy_side to, struct copy_side from, size_t size, int kind,
                    uint64_t stream)
{
    return linear(caller, to, from, size, kind, stream).error;
}

static int planar(struct caller caller, struct copy_side to, struct copy_side from, size_t width,
                  size_t height, int kind, uint64_t stream)
{
    return submit(caller, (struct copy_request){to, from, width, height, 1, (uint32_t)kind, COPY_2D, 0, 0},
                  stream)
        .error;
}

struct device_reply copies_submit_linear(struct caller caller, void *to, const void *from, size_t size,
                                         int kind, uint64_t stream)
{
    return linear(caller, at(to), at(from), size, kind, stream);
}

struct device_reply copies_submit_3d(struct caller caller, const struct copy_3d *copy, uint64_t stream)
{
    if (!copy || !copy->to_array == !copy->to.pointer || !copy->from_array == !copy->from.pointer)
        return (struct device_reply){.error = cudaErrorInvalidValue};
    struct copy_request request = {in_volume(copy->to_array, copy->to, copy->to_position),
                                   in_volume(copy->from_array, copy->from, copy->from_position),
                                   copy->extent.x,
                                   copy->extent.y,
                                   copy->extent.z,
                                   (uint32_t)copy->kind,
                                   COPY_3D,
                                   0,
                                   0};
    return submit(caller, request, stream);
}

static int between_devices(struct caller caller, void *to, int to_device, const void *from, int from_device,
                           size_t size, uint64_t stream)
{
    if (to_device || from_device)
        return cudaErrorInvalidDevice;
    return straight(caller, at(to), at(from), size, COPY_DEVICE_TO_DEVICE, stream);
}

static int fill(struct caller caller, struct copy_side to, int value, enum copy_shape shape,
                struct triple extent, uint64_t stream)
{
    struct copy_request request = {.to = to,
                                   .width = extent.x,
                                   .height = extent.y,
                                   .depth = extent.z,
                                   .shape = shape,
                                   .value = (uint32_t)value,
                                   .value_size = 1};
    return submit(caller, request, stream).error;
}

// clang-format off
#define UNWRAP(...) __VA_ARGS__
// Defines the call and its Async form, which takes a stream as well. `function` gets the caller, then the
// remaining arguments, then the stream.
#define BOTH_CALLS(name, parameters, function, ...)                    \
    SYNC_CALL(name, parameters, function(caller, __VA_ARGS__, 0))      \
    ASYNC_CALL(name##Async, (UNWRAP parameters, uint64_t stream), function(caller, __VA_ARGS__, stream))

BOTH_CALLS(cudaMemcpy, (void *to, const void *from, size_t size, int kind), straight, at(to), at(from), size, kind)
BOTH_CALLS(cudaMemcpyToSymbol, (const void *symbol, const void *from, size_t size, size_t offset, int kind),
           straight, in_symbol(symbol, offset), at(from), size, kind)
BOTH_CALLS(cudaMemcpyFromSymbol, (void *to, const void *symbol, size_t size, size_t offset, int kind),
           straight, at(to), in_symbol(symbol, offset), size, kind)
BOTH_CALLS(cudaMemcpyToArray, (uint64_t array, size_t x, size_t y, const void *from, size_t size, int kind),
           straight, in_array(array, x, y), at(from), size, kind)
BOTH_CALLS(cudaMemcpyFromArray, (void *to, uint64_t array, size_t x, size_t y, size_t size, int kind),
           straight, at(to), in_array(array, x, y), size, kind)
BOTH_CALLS(cudaMemcpyPeer, (void *to, int to_device, const void *from, int from_device, size_t size),
           between_devices, to, to_device, from, from_device, size)
BOTH_CALLS(cudaMemcpy2D,
           (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, int kind),
           planar, rows_at(to, to_pitch), rows_at(from, from_pitch), width, height, kind)
BOTH_CALLS(cudaMemcpy2DToArray,
           (uint64_t array, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height, int kind),
           planar, in_array(array, x, y), rows_at(from, pitch), width, height, kind)
BOTH_CALLS(cudaMemcpy2DFromArray,
           (void *to, size_t pitch, uint64_t array, size_t x, size_t y, size_t width, size_t height, int kind),
           planar, rows_at(to, pitch), in_array(array, x, y), width, height, kind)
SYNC_CALL(cudaMemcpy2DArrayToArray,
          (uint64_t to, size_t to_x, size_t to_y, uint64_t from, size_t from_x, size_t from_y, size_t width,
           size_t height, int kind),
          planar(caller, in_array(to, to_x, to_y), in_array(from, from_x, from_y), width, height, kind, 0))
SYNC_CALL(cudaMemcpy3D, (const struct copy_3d *copy), copies_submit_3d(caller, copy, 0).error)
ASYNC_CALL(cudaMemcpy3DAsync, (const struct copy_3d *copy, uint64_t stream), copies_submit_3d(caller, copy, stream).error)

BOTH_CALLS(cudaMemset, (void *to, int value, size_t size), fill, at(to), value, COPY_LINEAR, (struct triple){size, 1, 1})
BOTH_CALLS(cudaMemset2D, (void *to, size_t pitch, int value, size_t width, size_t height),
           fill, rows_at(to, pitch), value, COPY_2D, (struct triple){width, height, 1})
BOTH_CALLS(cudaMemset3D, (struct pitched_pointer to, int value, struct triple extent),
           fill, in_volume(0, to, (struct triple){0}), value, COPY_3D, extent)
// clang-format on
