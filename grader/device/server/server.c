// The CPU device's loop: read a request, check it, hand it to its handler, reply. protocol/channel.h
// describes the channel, work.h the model of work, and protocol/report.h what goes to warpgrade.
#include "device/server/server.h"

#include "device/gpu/gpu.h"
#include "device/server/advice.h"
#include "device/server/allocations.h"
#include "device/server/captures.h"
#include "device/server/channel.h"
#include "device/server/host_view.h"
#include "device/server/inputs.h"
#include "device/server/kernels.h"
#include "device/server/launches.h"
#include "device/server/objects.h"
#include "device/server/output.h"
#include "device/server/progress.h"
#include "device/server/queue.h"
#include "device/server/reporter.h"
#include "device/server/streams.h"
#include "device/watch/setup.h"

#include <signal.h>
#include <stdlib.h>

static const struct call_row {
    const char *name;
    handler *handle;
    unsigned traits;
} calls[] = {
#define REQUEST(name, function, traits) [CALL_##name] = {#name, function, INTERNAL | (traits)},
#define RUNTIME_CALL(name, function, traits, ...) [CALL_##name] = {#name, function, traits},
#include "protocol/calls.def"
};

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal_number)
{
    (void)signal_number;
    interrupted = 1;
}

void server_stop_on_signal(int signal_number)
{
    signal(signal_number, note_interrupt);
}

bool server_must_stop(struct server *server)
{
    return server->stopped = server->stopped || interrupted;
}

void server_fail(struct server *server, const char *format, ...)
{
    struct buffer words = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&words, format, arguments);
    va_end(arguments);
    const char *failure = buffer_take(&words, server->arena).data;
    if (!server->machine_failure)
        server->machine_failure = failure;
    server->stopped = true;
}

void *server_allocate(size_t size)
{
    void *bytes = calloc(1, size ? size : 1);
    if (!bytes)
        error_out_of_memory();
    return bytes;
}

bool exchange_read(struct server *server, const struct exchange *call, void *into, size_t size)
{
    if (call->tail.size < size) {
        reporter_malformed(server, "a request that is too short");
        return false;
    }
    memcpy(into, call->tail.data, size);
    return true;
}

// False at the end of the channel.
static bool read_request(struct server *server, struct request *request, struct buffer *tail)
{
    size_t size = channel_read(server, request, sizeof *request);
    if (size == 0)
        return false;
    if (size == sizeof *request &&
        (request->serial != REQUEST_FIRST_SERIAL + server->request_count++ || request->call >= CALL_COUNT ||
         request->tail_size > REQUEST_MOST_TAIL || request->frame_count > REQUEST_MOST_FRAMES)) {
        reporter_malformed(server, "bytes that are no request");
        return false;
    }
    buffer_resize(tail, 0);
    if (size < sizeof *request || channel_read(server, buffer_reserve(tail, request->tail_size),
                                               request->tail_size) < request->tail_size) {
        // Another thread may have been speaking when main returned.
        if (!server->exited)
            reporter_malformed(server, "half a request");
        return false;
    }
    buffer_resize(tail, request->tail_size);
    return true;
}

static enum cuda_error dispatch(struct server *server, struct exchange *call, uint64_t stream)
{
    if (server->unavailable && !(call->traits & FAULTPROOF))
        server->sticky_error = cudaErrorDevicesUnavailable;
    if (call->traits & ADDS_NODE)
        call->graph = object_find(server, OBJECT_GRAPH, stream);
    else if (call->traits & STREAMED)
        call->stream = stream_find(server, stream, call->thread);
    // A launch is recorded even when it fails in these ways.
    if (calls[call->id].handle == launch_plain)
        return launch_plain(server, call);
    if (server->sticky_error && !(call->traits & FAULTPROOF))
        return server->sticky_error;
    if (call->traits & ADDS_NODE && !call->graph)
        return cudaErrorInvalidValue;
    if (call->traits & STREAMED && !call->stream)
        return cudaErrorInvalidResourceHandle;
    return calls[call->id].handle(server, call);
}

static void serve(struct server *server, const struct request *request, struct bytes tail)
{
    const struct call_row *row = &calls[request->call];
    struct exchange call = {
        .id = request->call,
        .name = row->name,
        .traits = row->traits,
        .thread = request->thread,
        .relaxed = request->relaxed,
        .place = finding_log_call(server->log, request->frames, request->frame_count),
        .arguments = request->arguments,
        .tail = tail,
    };
    if (row->traits & NOTED) {
        enum cuda_error error = row->handle(server, &call);
        reporter_count_call(server, &call, error);
        if (row->handle == device_accept)
            advice_hear_call(server, &call, error);
        return;
    }
    uint64_t findings = server->finding_count;
    enum cuda_error error = dispatch(server, &call, request->stream);
    uint64_t stream = call.stream ? call.stream->number : 0;
    call.stream = NULL; // waiting may reset the device
    error = queue_finish_call(server, &call, error);
    call.stream = &(struct stream){.number = stream};
    if (!(row->traits & INTERNAL))
        reporter_count_call(server, &call, error);
    // A failure that has a finding of its own needs no second one.
    if (!(row->traits & INTERNAL) && server->finding_count == findings)
        advice_hear_call(server, &call, error);
    captures_preserve_shared(server);
    if (!server->stopped) {
        host_update(server);
        call.reply.error = error;

        channel_send(server, call.reply, buffer_bytes(&call.reply_tail));
        channel_flush(server);
    }
    buffer_free(&call.reply_tail);
}

static void start(struct server *server, int channel, int report)
{
    struct arena *arena = server->arena;
    server->channel = channel_new(arena, channel, server->setup.on_gpu);
    server->reporter = reporter_new(arena, report);
    server->objects = objects_new(arena);
    server->queue = queue_new(arena);
    server->streams = streams_new(arena);
    server->kernels = kernels_new(arena);
    server->host = host_view_new(arena);
    server->captures = captures_new(arena, server->setup.buffers);
    server->inputs = inputs_new(arena, server->setup.options.input_count);
    server->progress = progress_new(arena);
    server->advice = advice_new(arena);
    server->memory = memory_new(server->setup.memory_limit);
    server->sites = site_table_new(arena);
    server->log = finding_log_new(server->sites, server->setup.findings, reporter_send_now, server);
    server->watch =
        watch_new(&(struct watch_config){.findings = server->setup.findings,
                                         .memory_budget = 3 * server->setup.memory_limit + 512 * MIB,
                                         .metrics = server->setup.metrics,
                                         .log = server->log,
                                         .profile = server->setup.profile,
                                         .trace = server->setup.trace,
                                         .memory = server->memory,
                                         .describe_launch = launch_describe,
                                         .context = server});
    server->executor = executor_new(&(struct executor_config){
        .memory = server->memory,
        .sites = server->sites,
        .watch = server->watch,
        .multiprocessors = server->setup.profile->multiprocessors,
        .schedule = server->setup.options.schedule,
        .seed = server->setup.options.seed,
        .cores = server->setup.cores,
        .hooks = output_hooks(server),
    });
    device_reset_limits(server);
}

static void finish(struct server *server)
{
    server->closed = true;
    queue_drain(server);
    if (server->exited && !server->stopped)
        advice_finish(server);
    // A program that gave up, or whose device had faulted, could not be expected to tidy.
    if (server->exited && server->exit_status == 0 && !server->stopped && !server->sticky_error)
        allocations_report_leaks(server);
    inputs_report_unfilled(server);
    queue_clear(server);
    watch_finish(server->watch);
    finding_log_flush(server->log);
    captures_report(server);
    if (server->gpu)
        gpu_report(server);
    if (!server->machine_failure)
        reporter_end(server);
}

static void release(struct server *server)
{
    objects_clear(server);
    executor_free(server->executor);
    watch_free(server->watch);
    finding_log_free(server->log);
    memory_destroy(server->memory);
}

bool server_run(struct bytes setup, int channel, int report, struct error *error)
{
    struct server server = {.arena = arena_new()};
    if (!setup_read(&server, &setup, error)) {
        arena_free(server.arena);
        return false;
    }
    start(&server, channel, report);
    setup_load_modules(&server, setup);
    if (server.setup.on_gpu)
        gpu_open(&server, setup);

    struct request request;
    struct buffer tail = {0};
    while (!server.stopped && read_request(&server, &request, &tail))
        serve(&server, &request, buffer_bytes(&tail));
    buffer_free(&tail);

    if (!server.machine_failure)
        finish(&server);
    else
        queue_clear(&server);
    // The report is whole, but only warpgrade knows whether the signal was its own.
    if (interrupted)
        server_fail(&server, "it was told to stop");
    bool served = !server.machine_failure || error_machine(error, "%s", server.machine_failure);
    release(&server);
    arena_free(server.arena);
    return served;
}
