// The records that go to warpgrade.
#include "device/server/reporter.h"

#include "base/file.h"
#include "device/server/streams.h"
#include "protocol/call_counts.h"
#include "protocol/frame.h"

#include <stdio.h>
#include <stdlib.h>

#define GATHERED (64 * KIB)

struct reporter {
    int descriptor;
    struct buffer frames;
    struct call_counts calls;
    json_t *stop, *crash;
};

static void release(void *object)
{
    struct reporter *reporter = object;
    arena_free(reporter->calls.arena);
    buffer_free(&reporter->frames);
    json_decref(reporter->stop);
    json_decref(reporter->crash);
}

struct reporter *reporter_new(struct arena *arena, int descriptor)
{
    struct reporter *reporter = ARENA_NEW(arena, struct reporter);
    reporter->descriptor = descriptor;
    arena_defer(arena, release, reporter);
    return reporter;
}

void reporter_flush(struct server *server)
{
    struct reporter *reporter = server->reporter;
    // With nobody left to read the report, there is no reason to go on.
    if (reporter->frames.size &&
        !descriptor_write(reporter->descriptor, reporter->frames.data, reporter->frames.size))
        server->stopped = true;
    buffer_resize(&reporter->frames, 0);
}

void reporter_record(struct server *server, enum frame_kind kind, struct bytes head, struct bytes tail)
{
    if (tail.size > GATHERED) {
        reporter_flush(server);
        server->stopped |= !frame_write(server->reporter->descriptor, kind, head, tail);
        return;
    }
    frame_add(&server->reporter->frames, kind, head, tail);
    if (server->reporter->frames.size > GATHERED)
        reporter_flush(server);
}

void reporter_send_now(void *context, enum frame_kind kind, struct bytes payload)
{
    reporter_record(context, kind, payload, (struct bytes){0});
    reporter_flush(context);
}

static char *format_json(json_t *payload)
{
    char *text = json_dumps(payload, JSON_COMPACT);
    if (!text)
        error_out_of_memory();
    json_decref(payload);
    return text;
}

void reporter_json(struct server *server, enum frame_kind kind, json_t *payload)
{
    char *text = format_json(payload);
    reporter_record(server, kind, bytes_of(text), (struct bytes){0});
    free(text);
}

void reporter_buffer(struct server *server, json_t *description, struct bytes content)
{
    char *text = format_json(description);
    struct bytes line = bytes_of(text);
    text[line.size++] = '\n';
    reporter_record(server, FRAME_BUFFER, line, content);
    free(text);
}

void reporter_count_call(struct server *server, const struct exchange *call, enum cuda_error error)
{
    struct counted_call counted = {call->name, call->direction, error ? cuda_error_name(error) : NULL,
                                   call->stream ? call->stream->number : 0};
    call_counts_add(&server->reporter->calls, counted, &server->reporter->frames);
    if (server->reporter->frames.size > GATHERED)
        reporter_flush(server);
}

enum cuda_error reporter_stop(struct server *server, const char *outcome, struct code_location place,
                              const char *format, ...)
{
    if (server->stopped)
        return cudaErrorUnknown;
    struct buffer reason = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&reason, format, arguments);
    va_end(arguments);
    // Work that runs after a crash or a kill only adds findings: the program's own end stands.
    if (!server->closed || server->exited || strcmp(outcome, "crash") == 0)
        server->reporter->stop = json_pack("{ss so so}", "outcome", outcome, "reason", json_text(reason.data),
                                           "place", finding_log_place(server->log, place));
    buffer_free(&reason);
    server->stopped = true;
    return cudaErrorUnknown;
}

enum cuda_error reporter_malformed(struct server *server, const char *what)
{
    return reporter_stop(
        server, "crash", (struct code_location){0},
        "The program sent the device %s. It wrote to the CUDA runtime's descriptor, overwrote "
        "the runtime's memory, or died in the middle of a call.",
        what);
}

enum cuda_error reporter_unsupported(struct server *server, struct code_location place, const char *what)
{
    if (server->setup.on_gpu)
        return reporter_stop(server, "unsupported", place, "A timed run does not support %s.", what);
    return reporter_stop(server, "unsupported", place, "The CPU device does not support %s: use a GPU.",
                         what);
}

void reporter_crash(struct server *server, uint32_t place)
{
    if (!server->reporter->crash)
        server->reporter->crash =
            json_pack("{so}", "place", finding_log_place(server->log, (struct code_location){.call = place}));
}

void reporter_finding(struct server *server, struct log_entry entry, const char *format, ...)
{
    server->finding_count++;
    if (finding_log_repeat(server->log, &entry))
        return;
    struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    entry.message = message.data;
    finding_log_add(server->log, &entry);
    buffer_free(&message);
}

void reporter_end(struct server *server)
{
    struct reporter *reporter = server->reporter;
    call_counts_flush(&reporter->calls, &reporter->frames);
    if (reporter->crash)
        reporter_json(server, FRAME_CRASH, json_incref(reporter->crash));
    if (reporter->stop)
        reporter_json(server, FRAME_STOP, json_incref(reporter->stop));
    reporter_json(server, FRAME_END,
                  json_pack("{sI sI sb}", "instructions", (json_int_t)executor_instructions(server->executor),
                            "work", (json_int_t)executor_work(server->executor), "used_library",
                            server->libraries != NULL));
    reporter_flush(server);
}
