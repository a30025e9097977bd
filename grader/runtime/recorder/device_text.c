// Tells what kernels print from what the host prints.
//
// The driver writes kernels' text through stdio, in pieces, whenever it likes and from any thread. So the
// recorder stands in front of stdio and looks at who is calling. The driver's text is held back until a call
// that waits for its kernel, which makes the order of stdout the same on every run.

// The fortified headers define these functions themselves.
#undef _FORTIFY_SOURCE

#include "runtime/recorder/recorder.h"

#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#undef putc
#undef putchar

#define CALLER __builtin_return_address(0)
#define PIECE_BYTES MIB

enum {
    MANY_WRITES = 16384,
    SOME_WRITES = 256,
};

// The driver may hold its own locks while it writes, so this is not the recorder's lock.
static pthread_mutex_t held_lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer held;
static size_t total_size;
static bool too_much;
static double launched_threads; // since the last release
static FILE *holder;
static _Atomic word driver_start, driver_end;
static atomic_size_t driver_writes;

static ssize_t hold(void *unused, const char *data, size_t size)
{
    (void)unused;
    pthread_mutex_lock(&held_lock);
    total_size += size;
    too_much = total_size > recorder.orders.output_limit;
    if (!too_much)
        buffer_add(&held, data, size);
    pthread_mutex_unlock(&held_lock);
    return (ssize_t)size;
}

void device_text_start(void)
{
    holder = fopencookie(NULL, "w", (cookie_io_functions_t){.write = hold});
}

static int find_driver(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (!strstr(object->dlpi_name, "/libcuda.so"))
        return 0;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            word start = object->dlpi_addr + segment->p_vaddr;
            driver_start = driver_start && driver_start < start ? driver_start : start;
            driver_end = driver_end > start + segment->p_memsz ? driver_end : start + segment->p_memsz;
        }
    }
    return 0;
}

void device_text_find_driver(void)
{
    driver_find("cuInit");
    dl_iterate_phdr(find_driver, NULL);
}

static FILE *route(FILE *stream, const void *caller)
{
    if (stream != stdout || !holder || (word)caller < driver_start || (word)caller >= driver_end)
        return stream;
    driver_writes++;
    return holder;
}

void device_text_expect(double threads)
{
    launched_threads += threads;
}

// The driver's buffer is a ring, and nothing tells when it has wrapped. Then either one ringful arrives, or
// some arbitrary part of one. So while a larger buffer can be had, any output of some size is doubted.
static bool may_have_overflowed(size_t writes, struct bytes text)
{
    size_t calls = recorder.printf_buffer / PROTOCOL_PRINTF_BYTES;
    if (calls == 0)
        return false;
    if (recorder.orders.can_retry)
        return writes >= MANY_WRITES || (writes >= SOME_WRITES && launched_threads > (double)calls / 4);
    return writes >= calls && (writes % calls == 0 || bytes_count_lines(text) >= calls);
}

void device_text_release(int64_t launch)
{
    if (holder)
        fflush(holder);
    pthread_mutex_lock(&held_lock);
    struct buffer text = held;
    held = (struct buffer){0};
    size_t writes = atomic_exchange(&driver_writes, 0);
    bool met_limit = too_much;
    pthread_mutex_unlock(&held_lock);

    for (size_t at = 0; launch >= 0 && at < text.size; at += PIECE_BYTES) {
        struct frame_print print = {.launch = (uint32_t)launch};
        size_t size = text.size - at < PIECE_BYTES ? text.size - at : PIECE_BYTES;
        report_frame(FRAME_PRINT, (struct bytes){(const char *)&print, sizeof print},
                     (struct bytes){text.data + at, size});
    }
    bool may_have_lost = text.size && may_have_overflowed(writes, buffer_bytes(&text));
    launched_threads = 0;
    if (text.size) {
        flockfile(stdout);
        fputs_unlocked(PROTOCOL_MARK_BEGIN, stdout);
        fwrite_unlocked(text.data, 1, text.size, stdout);
        fputs_unlocked(PROTOCOL_MARK_END, stdout);
        funlockfile(stdout);
    }
    buffer_free(&text);
    if (may_have_lost && recorder.orders.can_retry)
        report_frame(FRAME_PRINTF_FULL, (struct bytes){0}, (struct bytes){0});
    if (may_have_lost)
        report_limit(
            "output-limit",
            "The kernels called printf more than the limit of %zu times before the host waited for them.",
            recorder.printf_buffer / PROTOCOL_PRINTF_BYTES);
    if (met_limit)
        report_limit("output-limit", "The kernels printed more than the limit of %zu bytes.",
                     recorder.orders.output_limit);
}

// The part of stdio that writes. Each hands on to libc, with the stream that its caller's text belongs in.

int __printf_chk(int flag, const char *format, ...);
int __fprintf_chk(FILE *stream, int flag, const char *format, ...);
int __vprintf_chk(int flag, const char *format, va_list arguments);
int __vfprintf_chk(FILE *stream, int flag, const char *format, va_list arguments);

static int format_to(FILE *stream, int flag, const char *format, va_list arguments)
{
    return REAL(__vfprintf_chk, "__vfprintf_chk")(stream, flag, format, arguments);
}

#define FORMAT_TO(stream, flag, format)                                      \
    va_list arguments;                                                       \
    va_start(arguments, format);                                             \
    int written = format_to(route(stream, CALLER), flag, format, arguments); \
    va_end(arguments)

EXPORT int printf(const char *format, ...)
{
    FORMAT_TO(stdout, 0, format);
    return written;
}

EXPORT int fprintf(FILE *stream, const char *format, ...)
{
    FORMAT_TO(stream, 0, format);
    return written;
}

EXPORT int __printf_chk(int flag, const char *format, ...)
{
    FORMAT_TO(stdout, flag, format);
    return written;
}

EXPORT int __fprintf_chk(FILE *stream, int flag, const char *format, ...)
{
    FORMAT_TO(stream, flag, format);
    return written;
}

EXPORT int vprintf(const char *format, va_list arguments)
{
    return format_to(route(stdout, CALLER), 0, format, arguments);
}

EXPORT int vfprintf(FILE *stream, const char *format, va_list arguments)
{
    return format_to(route(stream, CALLER), 0, format, arguments);
}

EXPORT int __vprintf_chk(int flag, const char *format, va_list arguments)
{
    return format_to(route(stdout, CALLER), flag, format, arguments);
}

EXPORT int __vfprintf_chk(FILE *stream, int flag, const char *format, va_list arguments)
{
    return format_to(route(stream, CALLER), flag, format, arguments);
}

EXPORT size_t fwrite(const void *data, size_t size, size_t count, FILE *stream)
{
    return REAL(fwrite, "fwrite")(data, size, count, route(stream, CALLER));
}

EXPORT int fputs(const char *text, FILE *stream)
{
    return REAL(fputs, "fputs")(text, route(stream, CALLER));
}

EXPORT int puts(const char *text)
{
    FILE *stream = route(stdout, CALLER);
    return stream == stdout ? REAL(puts, "puts")(text) : fprintf(stream, "%s\n", text);
}

EXPORT int fputc(int character, FILE *stream)
{
    return REAL(fputc, "fputc")(character, route(stream, CALLER));
}

EXPORT int putc(int character, FILE *stream)
{
    return REAL(putc, "putc")(character, route(stream, CALLER));
}

EXPORT int putchar(int character)
{
    return REAL(putc, "putc")(character, route(stdout, CALLER));
}
