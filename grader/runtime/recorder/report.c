// The recorder's records, among them the one that it sends when the program crashes.

#include "base/file.h"
#include "protocol/call_counts.h"
#include "protocol/frame.h"
#include "runtime/recorder/recorder.h"

#include <execinfo.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_FRAMES = 48,
    MOST_REPORTED_FRAMES = 16,
    PLACE_SIZE = 32 + 21 * MOST_REPORTED_FRAMES,
    // Out of the way, so that the program's own files get the numbers that they would without us.
    REPORT_DESCRIPTOR_FROM = 200,
};

static int descriptor = -1;
static word load_bias, image_size;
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

// Allocates nothing, since the heap may be what was damaged. `exact` is an address that is no return address.
static size_t format_place(char text[PLACE_SIZE], word exact)
{
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES), taken = 0;
    size_t size = (size_t)snprintf(text, PLACE_SIZE, "\"place\":{\"frames\":[");
    for (int i = 0; i < count && taken < MOST_REPORTED_FRAMES; i++) {
        word offset = (word)frames[i] + ((word)frames[i] == exact) - load_bias;
        if (offset < image_size)
            size +=
                (size_t)snprintf(text + size, PLACE_SIZE - size, "%s%" PRIuPTR, taken++ ? "," : "", offset);
    }
    return size + (size_t)snprintf(text + size, PLACE_SIZE - size, "]}}");
}

void report_add_place(struct buffer *json)
{
    char text[PLACE_SIZE];
    buffer_add(json, text, format_place(text, 0));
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

static word address_of(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (word)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return (word)context->uc_mcontext.pc;
#else
    return 0;
#endif
}

static void on_fatal_signal(int number, siginfo_t *information, void *context)
{
    (void)information;
    char text[PLACE_SIZE];
    size_t size = format_place(text, address_of(context));
    if (!is_writing)
        frame_write(descriptor, FRAME_CRASH, bytes_of("{"), (struct bytes){text, size});
    if (ftrylockfile(stdout) == 0)
        fflush_unlocked(stdout);
    raise(number);
}

static void catch_fatal_signals(void)
{
    static char stack[256 * KIB];
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP, SIGXCPU};
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_fatal_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &action, NULL);
}

// The first object is the executable.
static int measure_executable(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    load_bias = object->dlpi_addr;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD)
            image_size = object->dlpi_phdr[i].p_vaddr + object->dlpi_phdr[i].p_memsz;
    return 1;
}

void report_start(void)
{
    if (recorder.orders.report) {
        descriptor = fcntl(PROTOCOL_REPORT_FD, F_DUPFD_CLOEXEC, REPORT_DESCRIPTOR_FROM);
        close(PROTOCOL_REPORT_FD);
    }
    report_frame(FRAME_START, (struct bytes){0}, (struct bytes){0});
    dl_iterate_phdr(measure_executable, NULL);
    // The first backtrace loads a library, which a signal handler must not do.
    void *frame;
    backtrace(&frame, 1);
    catch_fatal_signals();
}
