// Streams and events: what each new op must follow.
#include "device/server/streams.h"

#include "device/server/graphs.h"
#include "device/server/launches.h"
#include "device/server/objects.h"
#include "device/server/queue.h"
#include "device/server/reporter.h"
#include "device/watch/watch.h"

#include <stdlib.h>

enum {
    EVENT_BLOCKING_SYNC = 1,
    EVENT_DISABLE_TIMING = 2,
    EVENT_INTERPROCESS = 4,
    MOST_STREAMS = 16384,
    // Even two events in a row are apart on a GPU, and programs divide by the time.
    TIME_BETWEEN_EVENTS = 2048,
};

struct streams {
    struct stream *all[MOST_STREAMS + 1]; // the legacy stream first; a destroyed one until its work is known
    size_t count;
    uint64_t last_number, last_track;
};

struct event {
    uint32_t flags;
    uint64_t track, op_id, time;
    uint64_t capture; // the handle of the graph in whose capture it was last recorded
    struct buffer frontier;
};

static void free_stream(struct stream *stream)
{
    buffer_free(&stream->frontier);
    free(stream);
}

static void release_streams(void *object)
{
    struct streams *streams = object;
    for (size_t i = 0; i < streams->count; i++)
        free_stream(streams->all[i]);
}

static struct stream *add_stream(struct streams *streams)
{
    struct stream *stream = server_allocate(sizeof *stream);
    stream->track = ++streams->last_track;
    return streams->all[streams->count++] = stream;
}

struct streams *streams_new(struct arena *arena)
{
    struct streams *streams = ARENA_NEW(arena, struct streams);
    streams->last_track = TRACK_FIRST_FREE;
    add_stream(streams);
    arena_defer(arena, release_streams, streams);
    return streams;
}

// NULL, having stopped the run, if there are too many.
static struct stream *new_stream(struct server *server)
{
    struct streams *streams = server->streams;
    watch_stream_created(server->watch);
    size_t kept = 0;
    for (size_t i = 0; i < streams->count; i++) {
        struct stream *stream = streams->all[i];
        if (stream->destroyed && !stream->capture && !queue_find(server, stream->last))
            free_stream(stream);
        else
            streams->all[kept++] = stream;
    }
    streams->count = kept;
    if (kept <= MOST_STREAMS)
        return add_stream(streams);
    reporter_stop(server, "memory-limit", (struct code_location){0},
                  "The program holds more than the limit of %d streams.", MOST_STREAMS);
    return NULL;
}

bool streams_are_several(const struct server *server)
{
    return server->streams->count > 1;
}

struct stream *stream_find(struct server *server, uint64_t handle, uint32_t thread)
{
    struct streams *streams = server->streams;
    if (handle == 0 || handle == STREAM_LEGACY || (handle == STREAM_PER_THREAD && thread == 0))
        return streams->all[0];
    if (handle != STREAM_PER_THREAD)
        return object_find(server, OBJECT_STREAM, handle);
    for (size_t i = 0; i < streams->count; i++)
        if (streams->all[i]->thread == thread)
            return streams->all[i];
    struct stream *stream = new_stream(server);
    if (stream)
        stream->thread = thread;
    return stream;
}

// The legacy stream waits for every blocking stream, and they for it. A NULL stream waits for all.
static bool waits_for(const struct streams *streams, const struct stream *stream, const struct stream *other)
{
    if (!stream || stream == other)
        return true;
    return !((stream->flags | other->flags) & STREAM_NON_BLOCKING) &&
           (stream == streams->all[0] || other == streams->all[0]);
}

static struct buffer op_ids_before(const struct server *server, const struct stream *stream)
{
    const struct streams *streams = server->streams;
    struct buffer op_ids = {0};
    for (size_t i = 0; i < streams->count; i++)
        if (waits_for(streams, stream, streams->all[i]) && queue_find(server, streams->all[i]->last))
            numbers_add(&op_ids, streams->all[i]->last);
    return op_ids;
}

enum cuda_error streams_forbid_capture(struct server *server, const struct exchange *call, bool in_any_mode)
{
    if (call->relaxed && !in_any_mode)
        return cudaSuccess;
    enum cuda_error error = cudaSuccess;
    for (size_t i = 0; i < server->streams->count; i++) {
        struct graph *graph = server->streams->all[i]->capture;
        if (graph && (in_any_mode || graph->mode == CAPTURE_GLOBAL ||
                      (graph->mode == CAPTURE_THREAD_LOCAL && graph->thread == call->thread))) {
            graph->spoilt = true;
            error = cudaErrorStreamCaptureUnsupported;
        }
    }
    return error;
}

static enum cuda_error forbid_implicit_wait(const struct streams *streams, const struct stream *stream)
{
    enum cuda_error error = cudaSuccess;
    for (size_t i = 0; stream == streams->all[0] && i < streams->count; i++) {
        if (streams->all[i]->capture && waits_for(streams, stream, streams->all[i])) {
            streams->all[i]->capture->spoilt = true;
            error = cudaErrorStreamCaptureImplicit;
        }
    }
    return error;
}

bool streams_end_capture(struct server *server, struct graph *graph, struct stream *origin)
{
    bool joined = true;
    for (size_t i = 0; i < server->streams->count; i++) {
        struct stream *stream = server->streams->all[i];
        if (stream->capture != graph)
            continue;
        joined = joined && (!origin || graph_reaches(graph, &origin->frontier, &stream->frontier));
        stream->capture = NULL;
    }
    graph->origin = NULL;
    return joined;
}

static enum cuda_error capture_work(struct server *server, struct exchange *call, struct work work)
{
    struct stream *stream = call->stream;
    struct graph *graph = stream->capture;
    if (graph->spoilt || call->traits & BLOCKING) {
        enum cuda_error error =
            graph->spoilt ? cudaErrorStreamCaptureInvalidated : cudaErrorStreamCaptureUnsupported;
        graph->spoilt = true;
        buffer_free(&work.data);
        return error;
    }
    enum cuda_error error = graph_add_node(server, call, graph, work, &stream->frontier);
    if (!error) {
        buffer_resize(&stream->frontier, 0);
        numbers_add(&stream->frontier, graph->node_count - 1);
    }
    return error;
}

enum cuda_error stream_submit(struct server *server, struct exchange *call, struct work work,
                              struct queued_op **queued)
{
    if (queued)
        *queued = NULL;
    if (call->graph)
        return graph_add_node(server, call, call->graph, work, &(struct buffer){0});
    struct stream *stream = call->stream;
    if (stream->capture)
        return capture_work(server, call, work);
    enum cuda_error error = forbid_implicit_wait(server->streams, stream);
    if (error) {
        buffer_free(&work.data);
        return error;
    }
    struct queued_op *op = queue_add(server, work, stream->track, op_ids_before(server, stream));
    if (!op)
        return cudaErrorUnknown;
    stream->last = op->op_id;
    if (work.kind == WORK_LAUNCH)
        launch_announce(server, op, stream);
    if (queued)
        *queued = op;
    return cudaSuccess;
}

enum cuda_error streams_join(struct server *server, struct exchange *call, struct work work)
{
    const struct queued_op *op = queue_add(server, work, TRACK_DEVICE, op_ids_before(server, NULL));
    call->reply.op_id = op ? op->op_id : 0;
    return op ? cudaSuccess : cudaErrorUnknown;
}

static void release_stream(struct server *server, void *stream)
{
    (void)server;
    ((struct stream *)stream)->destroyed = true;
}

// Arguments: flags, priority.
enum cuda_error stream_create(struct server *server, struct exchange *call)
{
    if (call->arguments[0] > STREAM_NON_BLOCKING)
        return cudaErrorInvalidValue;
    struct stream *stream = new_stream(server);
    if (!stream)
        return cudaErrorUnknown;
    int32_t priority = (int32_t)call->arguments[1];
    stream->flags = (uint32_t)call->arguments[0];
    stream->priority = priority > 0                         ? 0
                       : priority < STREAM_HIGHEST_PRIORITY ? STREAM_HIGHEST_PRIORITY
                                                            : priority;
    stream->number = ++server->streams->last_number;
    call->reply.values[0] = stream->handle = object_add(server, OBJECT_STREAM, stream, release_stream);
    return cudaSuccess;
}

enum cuda_error stream_destroy(struct server *server, struct exchange *call)
{
    if (!call->stream->handle)
        return cudaErrorInvalidResourceHandle;
    if (call->stream->capture && call->stream->capture->origin == call->stream)
        object_remove(server, call->stream->capture->handle);
    object_remove(server, call->stream->handle);
    return cudaSuccess;
}

// Results: flags, priority, id.
enum cuda_error stream_describe(struct server *server, struct exchange *call)
{
    (void)server;
    call->reply.values[0] = call->stream->flags;
    call->reply.values[1] = (uint64_t)call->stream->priority;
    call->reply.values[2] = call->stream->track;
    return cudaSuccess;
}

enum cuda_error stream_synchronize(struct server *server, struct exchange *call)
{
    struct queued_op *op;
    enum cuda_error error = stream_submit(server, call, work_for(call, WORK_NOTHING), &op);
    call->reply.op_id = op ? op->op_id : 0;
    return error;
}

enum cuda_error stream_query(struct server *server, struct exchange *call)
{
    if (call->stream->capture) {
        call->stream->capture->spoilt = true;
        return cudaErrorStreamCaptureUnsupported;
    }
    struct buffer op_ids = op_ids_before(server, call->stream);
    enum cuda_error error = queue_poll(server, &op_ids);
    buffer_free(&op_ids);
    return error;
}

// Arguments: the function, its argument, and the stream as the program named it.
enum cuda_error stream_add_callback(struct server *server, struct exchange *call)
{
    bool with_status = call->id == CALL_cudaStreamAddCallback;
    if (!call->arguments[0])
        return cudaErrorInvalidValue;
    if (with_status)
        call->traits |= BLOCKING; // only so that a capture refuses it
    struct work work = work_for(call, WORK_CALLBACK);
    work.callback = (struct callback_work){call->arguments[0], call->arguments[1], call->arguments[2],
                                           with_status ? CALLBACK_WITH_STATUS : CALLBACK_HOST_FUNCTION};
    return stream_submit(server, call, work, NULL);
}

static void release_event(struct server *server, void *event)
{
    (void)server;
    buffer_free(&((struct event *)event)->frontier);
    free(event);
}

// Arguments: flags.
enum cuda_error event_create(struct server *server, struct exchange *call)
{
    uint64_t flags = call->arguments[0];
    if (flags > (EVENT_BLOCKING_SYNC | EVENT_DISABLE_TIMING | EVENT_INTERPROCESS) ||
        (flags & EVENT_INTERPROCESS && !(flags & EVENT_DISABLE_TIMING)))
        return cudaErrorInvalidValue;
    struct event *event = server_allocate(sizeof *event);
    event->flags = (uint32_t)flags;
    event->track = ++server->streams->last_track;
    call->reply.values[0] = object_add(server, OBJECT_EVENT, event, release_event);
    return cudaSuccess;
}

// From here on, the first argument is an event.
enum cuda_error event_destroy(struct server *server, struct exchange *call)
{
    if (!object_find(server, OBJECT_EVENT, call->arguments[0]))
        return cudaErrorInvalidResourceHandle;
    object_remove(server, call->arguments[0]);
    return cudaSuccess;
}

enum cuda_error event_record(struct server *server, struct exchange *call)
{
    struct event *event = object_find(server, OBJECT_EVENT, call->arguments[0]);
    if (!event)
        return cudaErrorInvalidResourceHandle;
    const struct stream *stream = call->stream;
    if (stream->capture && call->arguments[1])
        return reporter_unsupported(server, (struct code_location){.call = call->place},
                                    "event nodes in graphs");
    if (stream->capture) {
        event->capture = stream->capture->handle;
        buffer_resize(&event->frontier, 0);
        buffer_add(&event->frontier, stream->frontier.data, stream->frontier.size);
        return stream->capture->spoilt ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
    }
    struct work work = work_for(call, WORK_EVENT);
    work.target = call->arguments[0];
    struct queued_op *op;
    enum cuda_error error = stream_submit(server, call, work, &op);
    if (op) {
        op->signal_track = event->track;
        event->op_id = op->op_id;
        event->capture = 0;
    }
    return error;
}

void event_carry_out(struct server *server, const struct queued_op *op)
{
    watch_stream_order(server->watch, op->track, op->signal_track);
    struct event *event = object_find(server, OBJECT_EVENT, op->work.target);
    if (event && event->op_id == op->op_id)
        event->time = op->finish_time;
}

static enum cuda_error join_capture(struct server *server, struct stream *stream, const struct event *event)
{
    struct graph *graph = object_find(server, OBJECT_GRAPH, event->capture);
    if (!graph || !graph->origin)
        return cudaErrorInvalidValue;
    if (stream == server->streams->all[0] || (stream->capture && stream->capture != graph)) {
        graph->spoilt = true;
        return stream->capture ? cudaErrorStreamCaptureMerge : cudaErrorStreamCaptureImplicit;
    }
    if (!stream->capture)
        buffer_resize(&stream->frontier, 0);
    stream->capture = graph;
    for (size_t i = 0; i < numbers_count(&event->frontier); i++) {
        size_t k = 0, count = numbers_count(&stream->frontier);
        while (k < count && numbers_of(&stream->frontier)[k] != numbers_of(&event->frontier)[i])
            k++;
        if (k == count)
            numbers_add(&stream->frontier, numbers_of(&event->frontier)[i]);
    }
    return cudaSuccess;
}

enum cuda_error stream_wait_event(struct server *server, struct exchange *call)
{
    const struct event *event = object_find(server, OBJECT_EVENT, call->arguments[0]);
    if (!event)
        return cudaErrorInvalidResourceHandle;
    if (event->capture)
        return join_capture(server, call->stream, event);
    if (!event->op_id)
        return cudaSuccess;
    if (call->stream->capture) {
        call->stream->capture->spoilt = true;
        return cudaErrorStreamCaptureIsolation;
    }
    struct queued_op *op;
    enum cuda_error error = stream_submit(server, call, work_for(call, WORK_NOTHING), &op);
    if (op)
        numbers_add(&op->after, event->op_id);
    return error;
}

static enum cuda_error check_event(const struct event *event)
{
    return !event ? cudaErrorInvalidResourceHandle : event->capture ? cudaErrorCapturedEvent : cudaSuccess;
}

enum cuda_error event_synchronize(struct server *server, struct exchange *call)
{
    const struct event *event = object_find(server, OBJECT_EVENT, call->arguments[0]);
    enum cuda_error error = check_event(event);
    call->reply.op_id = error ? 0 : event->op_id;
    return error;
}

static enum cuda_error poll_events(struct server *server, const struct event *first,
                                   const struct event *second)
{
    struct buffer op_ids = {0};
    numbers_add(&op_ids, first->op_id);
    numbers_add(&op_ids, second->op_id);
    enum cuda_error error = queue_poll(server, &op_ids);
    buffer_free(&op_ids);
    return error;
}

enum cuda_error event_query(struct server *server, struct exchange *call)
{
    const struct event *event = object_find(server, OBJECT_EVENT, call->arguments[0]);
    enum cuda_error error = check_event(event);
    return error ? error : poll_events(server, event, event);
}

// Arguments: two events. Result: the time between them in cycles, as an int64_t.
enum cuda_error event_elapsed(struct server *server, struct exchange *call)
{
    for (bool polled = false;; polled = true) {
        // Polling can carry out another thread's reset, so the events are looked up again after it.
        const struct event *start = object_find(server, OBJECT_EVENT, call->arguments[0]);
        const struct event *stop = object_find(server, OBJECT_EVENT, call->arguments[1]);
        if (check_event(start) || check_event(stop) || !start->op_id || !stop->op_id ||
            (start->flags | stop->flags) & EVENT_DISABLE_TIMING)
            return cudaErrorInvalidResourceHandle;
        if (polled) {
            int order = (stop->op_id > start->op_id) - (stop->op_id < start->op_id);
            call->reply.values[0] = stop->time - start->time + (uint64_t)(order * TIME_BETWEEN_EVENTS);
            return cudaSuccess;
        }
        enum cuda_error error = poll_events(server, start, stop);
        if (error == cudaErrorNotReady)
            reporter_finding(server,
                             (struct log_entry){
                                 .kind = FINDING_MISSING_SYNC,
                                 .advice = true,
                                 .place.call = call->place,
                                 .remedy = "Call cudaEventSynchronize() on the second event first.",
                             },
                             "cudaEventElapsedTime was called before the events had happened, so it returned "
                             "cudaErrorNotReady and gave no time.");
        if (error)
            return error;
    }
}
