#include "device/server/captures.h"

#include "device/gpu/gpu.h"
#include "device/server/allocations.h"
#include "device/server/channel.h"
#include "device/server/kernels.h"
#include "device/server/launches.h"
#include "device/server/reporter.h"
#include "device/server/streams.h"
#include "device/watch/watch.h"
#include "protocol/kernel_name.h"

#include <stdlib.h>

struct capture {
    const char *result; // or NULL, and then:
    const char *kernel;
    uint32_t argument;

    bool taken, repeated;
    const char *problem;
    struct address_span span;
    struct allocation *source; // NULL once all is in `saved`
    unsigned char *saved;
    uint64_t room, saved_begin, saved_end;
};

struct captures {
    struct capture *begin, *end;
};

static void release(void *object)
{
    const struct captures *captures = object;
    for (struct capture *capture = captures->begin; capture < captures->end; capture++)
        free(capture->saved);
}

struct captures *captures_new(struct arena *arena, const json_t *buffers)
{
    struct captures *captures = ARENA_NEW(arena, struct captures);
    captures->begin = captures->end = ARENA_ARRAY(arena, struct capture, json_array_size(buffers) + 1);
    for (size_t i = 0; i < json_array_size(buffers); i++) {
        const json_t *buffer = json_array_get(buffers, i);
        const char *kernel = json_get_text(arena, buffer, "kernel");
        *captures->end++ = (struct capture){.result = json_get_text(arena, buffer, "result"),
                                            .kernel = kernel ? kernel : "*",
                                            .argument = (uint32_t)json_get_integer(buffer, "argument")};
    }
    arena_defer(arena, release, captures);
    return captures;
}

static void make_room(struct capture *capture)
{
    if (capture->saved && capture->room >= capture->span.size)
        return;
    free(capture->saved);
    capture->saved = server_allocate(capture->room = capture->span.size);
}

static const unsigned char *source_bytes(const struct capture *capture, uint64_t begin)
{
    return capture->source->bytes + (capture->span.address - capture->source->base) + begin;
}

static void copy_part(struct server *server, struct capture *capture, uint64_t begin, uint64_t end)
{
    const struct allocation *source = capture->source;
    if (begin >= end)
        return;
    if (!allocation_is_on_gpu(server, source))
        memcpy(capture->saved + begin, source_bytes(capture, begin), end - begin);
    else if (!gpu_read(server, source, capture->span.address - source->base + begin, end - begin,
                       capture->saved + begin))
        capture->problem = "the kernel faulted";
}

// Widens the saved range, whose offsets count from the start of the span.
static void save(struct server *server, struct capture *capture, uint64_t begin, uint64_t end)
{
    if (!capture->source)
        return;
    make_room(capture);
    if (capture->saved_begin == capture->saved_end)
        capture->saved_begin = capture->saved_end = begin;
    copy_part(server, capture, begin, capture->saved_begin);
    copy_part(server, capture, capture->saved_end, end);
    capture->saved_begin = begin < capture->saved_begin ? begin : capture->saved_begin;
    capture->saved_end = end > capture->saved_end ? end : capture->saved_end;
    if (capture->saved_end - capture->saved_begin == capture->span.size)
        capture->source = NULL;
}

static void save_all(struct server *server, struct capture *capture)
{
    save(server, capture, 0, capture->span.size);
}

static void take(struct server *server, struct capture *capture, const char *problem,
                 struct allocation *source, struct address_span span)
{
    capture->taken = true;
    capture->problem = problem                               ? problem
                       : span.size > PROTOCOL_LARGEST_BUFFER ? PROTOCOL_BUFFER_TOO_LARGE
                                                             : NULL;
    capture->span = capture->problem ? (struct address_span){0} : span;
    capture->source = capture->problem ? NULL : source;
    capture->saved_begin = capture->saved_end = 0;
    // Kernels free the one, and the server refreshes the other, with no warning.
    if (capture->source && (source->kind == ALLOCATION_HEAP || source->registered))
        save_all(server, capture);
}

static bool follows(const struct capture *capture, const struct queued_op *op)
{
    return !capture->result && kernel_name_matches(op->work.launch.kernel->name, capture->kernel);
}

void captures_note_launch(struct server *server, const struct queued_op *op, bool faulted)
{
    for (struct capture *capture = server->captures->begin; capture < server->captures->end; capture++) {
        if (!follows(capture, op))
            continue;
        if (server->gpu)
            gpu_clock_result(server, false);
        struct launch_argument argument = launch_find_argument(server, op, capture->argument);
        take(server, capture, faulted ? "the kernel faulted" : argument.problem, argument.allocation,
             argument.span);
    }
}

// Arguments: the address and the size. Tail: the name.
enum cuda_error harness_result(struct server *server, struct exchange *call)
{
    struct work work = work_for(call, WORK_NOTHING);
    for (struct capture *capture = server->captures->begin; capture < server->captures->end; capture++) {
        if (!capture->result || !bytes_equal(bytes_of(capture->result), call->tail))
            continue;
        capture->repeated = capture->taken;
        // After a fault the work is never carried out, and this stands.
        take(server, capture, capture->repeated ? PROTOCOL_RESULT_REPEATED : "a kernel faulted", NULL,
             (struct address_span){0});
        work.kind = WORK_RESULT;
        work.harness =
            (struct harness_work){.span = {call->arguments[0], call->arguments[1]}, .capture = capture};
    }
    call->reply.wait_mode = WAIT_TO_KNOW;
    return streams_join(server, call, work);
}

void captures_carry_out(struct server *server, const struct queued_op *op)
{
    struct capture *capture = op->work.harness.capture;
    struct address_span span = op->work.harness.span;
    struct allocation *source;
    if (capture->repeated)
        return;
    if (server->gpu)
        gpu_clock_result(server, true);
    take(server, capture, allocation_holding(server, span, &source), NULL, span);
    if (capture->problem || !span.size)
        return;
    if (source) {
        take(server, capture, NULL, source, span);
        watch_copy(server->watch, op->track, op->work.place, (struct watch_range){0},
                   (struct watch_range){source, span.address - source->base}, span.size);
        return;
    }
    make_room(capture);
    if (!channel_pull(server, (struct transfer){span.address, 0, capture->saved, 0, span.size, 1}))
        take(server, capture, "the program ended before handing it over", NULL, span);
}

void captures_preserve(struct server *server, const struct allocation *allocation, uint64_t offset,
                       uint64_t size)
{
    executor_note_change(server->executor);
    for (struct capture *capture = server->captures->begin; capture < server->captures->end; capture++) {
        if (capture->source != allocation)
            continue;
        uint64_t begin = allocation->base + offset, end = begin + size;
        uint64_t first = capture->span.address, last = first + capture->span.size;
        if (begin < last && end > first)
            save(server, capture, begin > first ? begin - first : 0, (end < last ? end : last) - first);
    }
}

void captures_preserve_all(struct server *server)
{
    executor_note_change(server->executor);
    for (struct capture *capture = server->captures->begin; capture < server->captures->end; capture++)
        save_all(server, capture);
}

void captures_preserve_from_launch(struct server *server, const struct queued_op *op)
{
    for (struct capture *capture = server->captures->begin; capture < server->captures->end; capture++)
        if (capture->source && !follows(capture, op) &&
            (server->gpu || launch_may_write(op->launch, capture->source)))
            save_all(server, capture);
}

void captures_preserve_shared(struct server *server)
{
    for (struct capture *capture = server->captures->begin; capture < server->captures->end; capture++)
        if (capture->source && allocation_is_host_visible(capture->source) &&
            !allocation_is_on_gpu(server, capture->source))
            save_all(server, capture);
}

void captures_report(struct server *server)
{
    for (struct capture *capture = server->captures->begin; capture < server->captures->end; capture++) {
        if (!capture->taken)
            continue;
        if (server->gpu || capture->saved_begin < capture->saved_end)
            save_all(server, capture);
        const unsigned char *bytes = capture->source ? source_bytes(capture, 0) : capture->saved;
        reporter_buffer(server,
                        json_pack("{so sI so sI so}", "kernel", json_text(capture->kernel), "argument",
                                  (json_int_t)capture->argument, "result", json_text(capture->result),
                                  "address", (json_int_t)(capture->span.address & INT64_MAX), "problem",
                                  json_text(capture->problem)),
                        (struct bytes){(const char *)bytes, capture->problem ? 0 : capture->span.size});
    }
}
