// The recorder's records, among them the one that it sends when the program crashes.

#include "base/file.h"
#include "protocol/call_counts.h"
#include "protocol/frame.h"
#include "runtime/common/backtrace.h"
#include "runtime/recorder/recorder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PIECE (4 * MIB)

enum {
    MOST_FRAMES = 16,
    PLACE_SIZE = 32 + 21 * MOST_FRAMES,
    // Out of the way, so that the program's own files get the numbers that they would without us.
    REPORT_DESCRIPTOR_FROM = 200,
};

static int descriptor = -1;
static struct call_counts counts;
static volatile sig_atomic_t is_writing;

void report_frame(enum frame_kind kind, struct bytes head, struct bytes tail)
{
    recorder_lock();
    is_writing = true;
    frame_write(descriptor, kind, head, tail);
    is_writing = false;
    recorder_unlock();
}

void report_json(enum frame_kind kind, struct buffer *json)
{
    report_frame(kind, buffer_bytes(json), (struct bytes){0});
    buffer_free(json);
}

void report_buffer(struct buffer *json, struct address_span content)
{
    struct frame_header header = {FRAME_BUFFER, (uint32_t)(json->size + content.size)};
    bool on_gpu = content.size && allocation_around(content.address).size;
    char *piece = recorder_allocate(PIECE);
    recorder_lock();
    is_writing = true;
    descriptor_write(descriptor, &header, sizeof header);
    descriptor_write(descriptor, json->data, json->size);
    for (size_t at = 0; at < content.size; at += PIECE) {
        size_t size = content.size - at < PIECE ? content.size - at : PIECE;
        if (on_gpu)
            DRIVER("cuMemcpy", (word)piece, content.address + at, size);
        else
            memcpy(piece, (const void *)(content.address + at), size);
        descriptor_write(descriptor, piece, size);
    }
    is_writing = false;
    recorder_unlock();
    free(piece);
    buffer_free(json);
}

void report_add_text(struct buffer *json, const char *key, const char *value)
{
    if (!value)
        return;
    buffer_printf(json, "\"%s\":\"", key);
    for (const char *at = value; *at; at++) {
        if (*at == '"' || *at == '\\' || (unsigned char)*at < ' ')
            buffer_printf(json, "\\u%04x", *at);
        else
            buffer_add_char(json, *at);
    }
    buffer_add_string(json, "\",");
}

// Allocates nothing, since the heap may be what was damaged.
static size_t format_place(char text[PLACE_SIZE])
{
    uint64_t frames[MOST_FRAMES];
    size_t count = backtrace_take(frames, MOST_FRAMES);
    size_t size = (size_t)snprintf(text, PLACE_SIZE, "\"place\":{\"frames\":[");
    for (size_t i = 0; i < count; i++)
        size += (size_t)snprintf(text + size, PLACE_SIZE - size, "%s%" PRIu64, i ? "," : "", frames[i]);
    return size + (size_t)snprintf(text + size, PLACE_SIZE - size, "]}}");
}

void report_add_place(struct buffer *json)
{
    char text[PLACE_SIZE];
    buffer_add(json, text, format_place(text));
}

const char *report_error_name(int error)
{
    return error ? REAL(const char *(int), "cudaGetErrorName")(error) : NULL;
}

static void send_frames(struct buffer *frames)
{
    is_writing = true;
    descriptor_write(descriptor, frames->data, frames->size);
    is_writing = false;
    buffer_free(frames);
}

void report_call(const char *name, const char *direction, uint64_t stream, int error)
{
    struct buffer frames = {0};
    recorder_lock();
    call_counts_add(&counts, (struct counted_call){name, direction, report_error_name(error), stream},
                    &frames);
    send_frames(&frames);
    recorder_unlock();
}

void report_counts(void)
{
    struct buffer frames = {0};
    recorder_lock();
    call_counts_flush(&counts, &frames);
    send_frames(&frames);
    recorder_unlock();
}

_Noreturn void report_limit(const char *outcome, const char *format, ...)
{
    char reason[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    struct buffer json = {0};
    buffer_add_char(&json, '{');
    report_add_text(&json, "outcome", outcome);
    report_add_text(&json, "reason", reason);
    report_add_place(&json);
    report_json(FRAME_STOP, &json);
    fflush(stdout);
    _exit(EXIT_FAILURE);
}

static void on_fatal_signal(int number, siginfo_t *information, void *context)
{
    (void)context;
    if (signal_is_from_outside(information)) {
        signal(SIGTERM, SIG_DFL);
        raise(SIGTERM);
    }
    char text[PLACE_SIZE];
    size_t size = format_place(text);
    if (!is_writing)
        frame_write(descriptor, FRAME_CRASH, bytes_of("{"), (struct bytes){text, size});
    if (ftrylockfile(stdout) == 0)
        fflush_unlocked(stdout);
    raise(number);
}

void report_start(void)
{
    if (recorder.orders.report) {
        descriptor = fcntl(PROTOCOL_REPORT_FD, F_DUPFD_CLOEXEC, REPORT_DESCRIPTOR_FROM);
        close(PROTOCOL_REPORT_FD);
    }
    report_frame(FRAME_START, (struct bytes){0}, (struct bytes){0});
    backtrace_catch_signals(on_fatal_signal, SA_RESETHAND);
}
