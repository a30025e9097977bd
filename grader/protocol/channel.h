#ifndef WARPGRADE_PROTOCOL_CHANNEL_H
#define WARPGRADE_PROTOCOL_CHANNEL_H

// The channel between the stand-in and the CPU device.
//
// The stand-in sends one request and its tail. The device then leads: it sends any number of messages, which
// move host memory, deliver text or protect pages, and ends with MESSAGE_DONE. One such conversation goes on
// at a time, and none lasts long: a call that must wait gets the id of the op to wait for, and asks again
// with CALL_wait, so that the program's other threads get their turn in between.
//
// The device believes nothing that it reads here. The stand-in believes the device.

#include "protocol/calls.h"
#include "protocol/cuda_errors.h"

#include <stdint.h>

enum {
    REQUEST_MOST_FRAMES = 32,
    REQUEST_MOST_TAIL = 1 << 20,
    REQUEST_ARGUMENTS = 4,
};

// As in CUDA.
enum {
    STREAM_LEGACY = 1,
    STREAM_PER_THREAD = 2,
    STREAM_HIGHEST_PRIORITY = -5,
    STREAM_NON_BLOCKING = 1, // a flag
};

// As cudaMemoryType.
enum memory_type {
    TYPE_UNREGISTERED,
    TYPE_HOST,
    TYPE_DEVICE,
    TYPE_MANAGED,
};

struct dim3 {
    uint32_t x, y, z;
};

enum capture_mode {
    CAPTURE_GLOBAL,
    CAPTURE_THREAD_LOCAL,
    CAPTURE_RELAXED,
};

// Requests are numbered from here, so that stray or repeated bytes are never taken for one.
#define REQUEST_FIRST_SERIAL UINT64_C(0x7761727067720000)

struct request {
    uint64_t serial;
    uint32_t call; // enum call_id
    uint32_t tail_size;
    uint32_t thread; // counted from 1
    uint16_t frame_count;
    uint16_t relaxed; // the thread has set its capture mode to CAPTURE_RELAXED
    uint64_t stream;
    uint64_t arguments[REQUEST_ARGUMENTS]; // each handler says which; a NOTED call gives its result
    uint64_t frames[REQUEST_MOST_FRAMES];  // as protocol/report.h has them
};

enum message_kind {
    MESSAGE_DONE,     // values are the call's results; a tail may follow
    MESSAGE_STDOUT,   // a tail of device text
    MESSAGE_STDERR,   // likewise
    MESSAGE_PULL,     // address, width, rows, pitch: send these bytes of the program's memory
    MESSAGE_PUSH,     // address, width, rows, pitch: store the bytes that follow there
    MESSAGE_SHARE,    // address, size: map the descriptor that comes with this message
    MESSAGE_PROTECT,  // address, size, PROT_ flags
    MESSAGE_CALLBACK, // function, argument, stream, style, status: call it, then send CALL_callback_done
};

enum callback_style {
    CALLBACK_HOST_FUNCTION,
    CALLBACK_WITH_STATUS,
};

enum reply_flag {
    REPLY_BLOCKED = 1,    // only the program can let the work go on, so asking again at once is no use
    REPLY_WANTS_IDLE = 2, // the program could be waiting for pending work without making a call
};

// What the end of a wait means. On a GPU, only some of the calls that wait deliver what kernels printed.
enum wait_mode {
    WAIT_TO_FLUSH,
    WAIT_TO_KNOW,
    WAIT_TO_CATCH_UP, // it only holds back a program that is far ahead of the device
};

struct message {
    uint32_t kind;
    uint32_t error;
    uint32_t flags;
    uint32_t wait_mode;
    uint64_t op_id;    // if not 0, the call is over only once CALL_wait has seen this op through
    uint64_t progress; // changes when work is queued or done
    uint64_t values[6];
    uint64_t tail_size;
};

// CALL_crash takes the signal, the address and one of these.
enum crash_cause {
    CRASH_READ,
    CRASH_WRITE,
    CRASH_IN_COPY,
    CRASH_ELSEWHERE,
};

// The tail of CALL_find_kernel's reply is one of these for each parameter.
struct parameter_slot {
    uint32_t offset, size;
};

// The tail of a launch; the parameter bytes follow.
struct launch_request {
    uint64_t kernel;
    uint64_t shared_bytes;
    uint32_t grid[3], block[3];
    uint32_t cooperative;
    uint32_t cluster_blocks;
};

// The tail of the reply to cudaFuncGetAttributes: how cudaFuncAttributes begins.
struct kernel_attributes {
    uint64_t shared_bytes, constant_bytes, local_bytes;
    int32_t max_threads, registers, ptx_version, binary_version, cache_mode, max_dynamic_shared, carveout;
    int32_t unused;
};

// As cudaMemcpyKind.
enum copy_kind {
    COPY_HOST_TO_HOST,
    COPY_HOST_TO_DEVICE,
    COPY_DEVICE_TO_HOST,
    COPY_DEVICE_TO_DEVICE,
    COPY_DEFAULT,
};

enum side_form {
    SIDE_POINTER,
    SIDE_ARRAY, // `address` is its handle
    SIDE_SYMBOL,
    SIDE_UNKNOWN_SYMBOL,
    SIDE_SYMBOL_AS_POINTER, // the host's placeholder for a __device__ variable
};

struct copy_side {
    uint64_t form;
    uint64_t address;
    uint64_t pitch, rows; // of a slice
    uint64_t x, y, z;
    uint64_t block_size; // of the block from malloc that starts at `address`; 0 if none is known
};

enum copy_shape {
    COPY_LINEAR,
    COPY_2D,
    COPY_3D, // where an array takes part, widths count its elements
};

// The tail of a copy, and of a memset, which has no `from`.
struct copy_request {
    struct copy_side to, from;
    uint64_t width, height, depth;
    uint32_t kind, shape;
    uint32_t value, value_size; // a memset's
};

// As cudaChannelFormatDesc.
struct channel_format {
    int32_t bits[4];
    int32_t kind;
};

// The tail of cudaMallocArray, and of the reply to cudaArrayGetInfo.
struct array_request {
    uint64_t size[3];
    struct channel_format format;
    uint32_t flags;
};

enum resource_type {
    RESOURCE_ARRAY,
    RESOURCE_MIPMAPPED,
    RESOURCE_LINEAR,
    RESOURCE_PITCHED,
};

// As cudaResourceDesc, in CUDA 12.
struct resource_description {
    uint32_t type;
    uint64_t address; // or an array's handle
    struct channel_format format;
    uint64_t width; // bytes of linear memory, or texels
    uint64_t height, pitch;
};

// As cudaTextureDesc.
struct sampling_description {
    uint32_t address_modes[3];
    uint32_t filter_mode, read_mode, srgb;
    float border[4];
    uint32_t normalized_coordinates;
    uint32_t mipmapping[7];
};

struct texture_request {
    struct resource_description resource;
    struct sampling_description sampling;
};

// The tail of CALL_harness_input.
struct input_range {
    double least, most;
};

// The tail of CALL_link_nodes is a list of these, and so is that of the reply to cudaGraphGetEdges.
struct graph_edge {
    uint64_t from, to;
};

#endif
