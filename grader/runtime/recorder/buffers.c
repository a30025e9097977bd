// What kernels leave in the buffers that a rubric asks for, a harness's results, and what fresh memory holds.
//
// Each launch is followed, in its own stream, by a copy to a spare allocation. That waits for nothing, so a
// program that forgets to synchronise gains nothing by it. The last copy is fetched at exit or before a
// reset. While all work is in the default stream, the copy of a large buffer is put off until something else
// could change the buffer, so a loop of launches pays for one copy.

#include "runtime/recorder/recorder.h"

#include <inttypes.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define MOST_FILLED (4 * MIB)
#define LARGE (1 * MIB)
#define FILL_BYTE 0xcd // as on the CPU device

struct copy {
    bool taken, put_off;
    const char *problem;
    struct address_span source;
    word spare;
    size_t room;
    void *context;
};

static struct copy *copies; // one for each of the orders' buffers
static void *fill_stream, *fill_context;

static void make_copies(void)
{
    recorder_lock();
    if (!copies)
        copies = ARENA_ARRAY(recorder.arena, struct copy, recorder.orders.buffer_count);
    recorder_unlock();
}

static void start_copy(struct copy *copy, void *stream)
{
    size_t size = copy->source.size, room = size < 64 * MIB ? 2 * size : size;
    copy->put_off = false;
    // Freeing a spare that is too small would wait for the GPU, so it is left.
    if (size > copy->room) {
        // The student's program is not to blame, so this is told as the machine's failure.
        if (DRIVER("cuMemAlloc_v2", (word)&copy->spare, room) != CUDA_SUCCESS) {
            copy->problem = "the GPU had no room for a copy of it";
            launches_hear(cudaErrorMemoryAllocation);
            return;
        }
        copy->room = room;
    }
    if (DRIVER("cuMemcpyAsync", copy->spare, copy->source.address, size, stream) != CUDA_SUCCESS)
        copy->problem = "the kernel faulted";
}

void buffers_preserve_others(const struct launch_buffer *found)
{
    for (size_t i = 0; copies && i < recorder.orders.buffer_count; i++) {
        if (!copies[i].put_off || (found && found[i].wanted))
            continue;
        // If the kernel is done, the host may know it, and start work on another stream at once.
        bool was_done = DRIVER("cuStreamQuery", 0) == CUDA_SUCCESS;
        start_copy(&copies[i], NULL);
        if (was_done)
            DRIVER("cuStreamSynchronize", 0);
    }
}

void buffers_preserve(void)
{
    buffers_preserve_others(NULL);
}

void buffers_take(const struct launch_buffer *found, void *stream)
{
    if (found)
        make_copies();
    for (size_t i = 0; found && i < recorder.orders.buffer_count; i++) {
        struct copy *copy = &copies[i];
        if (!found[i].wanted)
            continue;
        copy->taken = true;
        copy->source = found[i].span;
        copy->problem =
            copy->source.size > PROTOCOL_LARGEST_BUFFER ? PROTOCOL_BUFFER_TOO_LARGE : found[i].problem;
        copy->put_off = !copy->problem && copy->source.size > LARGE && !stream && !streams_any_created() &&
                        memory_at(copy->source.address) == DEVICE_MEMORY;
        DRIVER("cuCtxGetCurrent", (word)&copy->context);
        if (!copy->problem && !copy->put_off)
            start_copy(copy, stream);
    }
}

static void report_one(const struct buffer_request *request, const char *problem, struct address_span content)
{
    struct buffer json = {0};
    buffer_add_char(&json, '{');
    report_add_text(&json, "kernel", request->kernel);
    report_add_text(&json, "result", request->result);
    report_add_text(&json, "problem", problem);
    buffer_printf(&json, "\"argument\":%" PRIu32 "}\n", request->argument);
    report_buffer(&json, problem ? (struct address_span){0} : content);
}

void buffers_report(void)
{
    for (size_t i = 0; copies && i < recorder.orders.buffer_count; i++) {
        struct copy *copy = &copies[i];
        void *before;
        if (!copy->taken)
            continue;
        DRIVER("cuCtxPushCurrent_v2", (word)copy->context);
        if (!copy->problem && DRIVER("cuCtxSynchronize", 0) != CUDA_SUCCESS)
            copy->problem = "the kernel faulted";
        report_one(
            &recorder.orders.buffers[i], copy->problem,
            (struct address_span){copy->put_off ? copy->source.address : copy->spare, copy->source.size});
        DRIVER("cuCtxPopCurrent_v2", (word)&before);
        copy->taken = copy->put_off = false;
    }
}

EXPORT void warpgrade_take_result(const char *name, const void *pointer, size_t size)
{
    static struct map *names_given;
    struct address_span span = {(word)pointer, size};
    const char *problem = recorder_wait_quietly() ? allocation_refuses(span) : "a kernel faulted";
    if (!problem && size > PROTOCOL_LARGEST_BUFFER)
        problem = PROTOCOL_BUFFER_TOO_LARGE;
    recorder_lock();
    if (!names_given)
        names_given = map_new(recorder.arena);
    for (size_t i = 0; i < recorder.orders.buffer_count; i++) {
        struct buffer_request *request = &recorder.orders.buffers[i];
        if (!request->result || strcmp(request->result, name) != 0)
            continue;
        report_one(request, map_find_object(names_given, request) ? PROTOCOL_RESULT_REPEATED : problem, span);
        map_set_object(names_given, request, request);
    }
    recorder_unlock();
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
