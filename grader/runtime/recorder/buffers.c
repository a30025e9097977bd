// What kernels leave in the buffers that a rubric asks for, and what fresh memory holds.
//
// Each launch is followed, in its own stream, by a copy to a spare allocation. That waits for nothing, so a
// program that forgets to synchronise gains nothing by it. The last copy is fetched at exit or before a
// reset.

#include "protocol/kernel_name.h"
#include "runtime/recorder/recorder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_COPIED (64 * MIB)
#define MOST_FILLED (4 * MIB)

enum {
    FILL_BYTE = 0xcd, // as on the CPU device
    POINTER_RANGE_START = 11,
    POINTER_RANGE_SIZE = 12,
};

struct copy {
    bool taken;
    const char *problem;
    word spare;
    size_t size, room;
    void *context;
};

static struct copy *copies; // one for each order
static void *fill_stream, *fill_context;

static const char *find_argument(const struct registered_kernel *kernel, void **arguments, uint32_t index,
                                 word *address)
{
    void *function = NULL;
    size_t offset, size = sizeof *address;
    REAL(int(void **, const void *), "cudaGetFuncBySymbol")(&function, kernel->function);
    int status = DRIVER("cuFuncGetParamInfo", (word)function, (size_t)index, &offset, &size);
    // An old driver cannot tell, so then the pointer is at least checked before it is followed.
    word page = (word)sysconf(_SC_PAGESIZE);
    if (status == CUDA_NOT_FOUND && msync((void *)((word)arguments[index] / page * page), 1, MS_ASYNC) == 0)
        status = CUDA_SUCCESS;
    if (status != CUDA_SUCCESS)
        return "the kernel has no such argument";
    if (size != sizeof *address)
        return "that argument is not a pointer";
    memcpy(address, arguments[index], sizeof *address);
    return NULL;
}

struct buffer_source *buffers_find(const struct registered_kernel *kernel, void **arguments)
{
    const struct orders *orders = &recorder.orders;
    struct buffer_source *sources = NULL;
    for (size_t i = 0; kernel && i < orders->buffer_count; i++) {
        if (!kernel_name_matches(kernel->name, orders->buffers[i].kernel))
            continue;
        if (!sources)
            sources = recorder_allocate(orders->buffer_count * sizeof *sources);
        sources[i].wanted = true;
        sources[i].problem =
            find_argument(kernel, arguments, orders->buffers[i].argument, &sources[i].address);
    }
    return sources;
}

static const char *start_copy(struct copy *copy, word address, void *stream)
{
    word start = 0;
    if (DRIVER("cuPointerGetAttribute", (word)&start, POINTER_RANGE_START, address) != CUDA_SUCCESS ||
        DRIVER("cuPointerGetAttribute", (word)&copy->size, POINTER_RANGE_SIZE, address) != CUDA_SUCCESS ||
        !start)
        return "that argument does not point into device memory";
    if (copy->size > MOST_COPIED)
        return "it is larger than the limit of 64 MiB";
    // Freeing a spare that is too small would wait for the GPU, so it is left, and the next one doubles.
    if (copy->size > copy->room) {
        if (DRIVER("cuMemAlloc_v2", (word)&copy->spare, 2 * copy->size) != CUDA_SUCCESS)
            return "the GPU had no room for a copy of it";
        copy->room = 2 * copy->size;
        DRIVER("cuCtxGetCurrent", (word)&copy->context);
    }
    return DRIVER("cuMemcpyAsync", copy->spare, start, copy->size, stream) == CUDA_SUCCESS
               ? NULL
               : "the kernel faulted";
}

void buffers_copy(const struct buffer_source *sources, void *stream)
{
    if (!sources)
        return;
    recorder_lock();
    if (!copies)
        copies = ARENA_ARRAY(recorder.arena, struct copy, recorder.orders.buffer_count);
    recorder_unlock();
    for (size_t i = 0; i < recorder.orders.buffer_count; i++) {
        if (!sources[i].wanted)
            continue;
        copies[i].problem =
            sources[i].problem ? sources[i].problem : start_copy(&copies[i], sources[i].address, stream);
        copies[i].taken = true;
    }
}

static const char *fetch(const struct copy *copy, struct buffer *content)
{
    void *before;
    DRIVER("cuCtxPushCurrent_v2", (word)copy->context);
    bool fetched = DRIVER("cuCtxSynchronize", 0) == CUDA_SUCCESS &&
                   DRIVER("cuMemcpyDtoH_v2", (word)buffer_reserve(content, copy->size), copy->spare,
                          copy->size) == CUDA_SUCCESS;
    DRIVER("cuCtxPopCurrent_v2", (word)&before);
    buffer_resize(content, fetched ? copy->size : 0);
    return fetched ? NULL : "the kernel faulted";
}

void buffers_report(void)
{
    for (size_t i = 0; copies && i < recorder.orders.buffer_count; i++) {
        if (!copies[i].taken)
            continue;
        struct buffer json = {0}, content = {0};
        buffer_add_char(&json, '{');
        report_add_text(&json, "kernel", recorder.orders.buffers[i].kernel);
        report_add_text(&json, "problem",
                        copies[i].problem ? copies[i].problem : fetch(&copies[i], &content));
        buffer_printf(&json, "\"argument\":%" PRIu32 "}\n", recorder.orders.buffers[i].argument);
        report_frame(FRAME_BUFFER, buffer_bytes(&json), buffer_bytes(&content));
        buffer_free(&json);
        buffer_free(&content);
        copies[i].taken = false;
    }
}

void buffers_forget_context(void)
{
    if (copies)
        memset(copies, 0, recorder.orders.buffer_count * sizeof *copies);
    fill_stream = NULL;
}

// A GPU hands out memory that is usually zero, and a missing cudaMemset must earn nothing by that.
void buffers_fill(word address, size_t size, void *stream, bool in_stream)
{
    size = size < MOST_FILLED ? size : MOST_FILLED;
    if (!recorder.orders.fill || !size || (in_stream && streams_is_capturing(stream)))
        return;
    if (in_stream) {
        DRIVER("cuMemsetD8Async", address, FILL_BYTE, size, stream);
        return;
    }
    // On a stream of our own, so as not to wait for the program's kernels, and hidden from any capture.
    int mode = CAPTURE_RELAXED;
    void *context = NULL;
    DRIVER("cuThreadExchangeStreamCaptureMode", (word)&mode);
    DRIVER("cuCtxGetCurrent", (word)&context);
    recorder_lock();
    if (!fill_stream || fill_context != context)
        DRIVER("cuStreamCreate", (word)&fill_stream, STREAM_NON_BLOCKING);
    fill_context = context;
    stream = fill_stream;
    recorder_unlock();
    if (DRIVER("cuMemsetD8Async", address, FILL_BYTE, size, stream) == CUDA_SUCCESS)
        DRIVER("cuStreamSynchronize", (word)stream);
    DRIVER("cuThreadExchangeStreamCaptureMode", (word)&mode);
}
