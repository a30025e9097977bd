// Secret inputs, and the harness's own text.

#include "runtime/recorder/recorder.h"

#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define PIECE (4 * MIB)

static bool *filled; // for each of the orders' inputs
static _Atomic uint64_t harness_calls;

// `input` is NULL for a call of warpgrade_input. Only the first problem is told.
static void report_problem(const struct secret_input *input, const char *why)
{
    static bool has_told;
    recorder_lock();
    if (!has_told) {
        struct buffer json = {0};
        buffer_add_char(&json, '{');
        report_add_text(&json, "problem", secret_input_problem(recorder.arena, input, why));
        json.data[json.size - 1] = '}';
        report_json(FRAME_INPUT_PROBLEM, &json);
    }
    has_told = true;
    recorder_unlock();
}

// The driver has read ordinary host memory by the time that it returns, so one piece serves throughout.
static void fill(const struct secret_series *series, struct address_span span, void *stream)
{
    size_t size = series->type.size, count = span.size / size, most = PIECE / size;
    if (!allocation_around(span.address).size) {
        secret_series_fill(series, 0, count, (void *)span.address);
        return;
    }
    void *piece = recorder_allocate(PIECE);
    for (size_t first = 0; first < count; first += most) {
        size_t part = count - first < most ? count - first : most;
        secret_series_fill(series, first, part, piece);
        DRIVER("cuMemcpyAsync", span.address + first * size, piece, part * size, stream);
    }
    explicit_bzero(piece, span.size < PIECE ? span.size : PIECE);
    free(piece);
}

// True only the first time.
static bool claim(size_t input)
{
    recorder_lock();
    if (!filled)
        filled = ARENA_ARRAY(recorder.arena, bool, recorder.orders.input_count);
    bool is_first = !filled[input];
    filled[input] = true;
    recorder_unlock();
    return is_first;
}

void inputs_fill_arguments(const struct launch_buffer *found, void *stream)
{
    const struct orders *orders = &recorder.orders;
    for (size_t i = 0; found && i < orders->input_count; i++) {
        const struct launch_buffer *argument = &found[orders->buffer_count + i];
        const struct secret_input *input = &orders->inputs[i];
        struct secret_series series = {orders->seed, i, input->type, input->least, input->most};
        if (!argument->wanted || !claim(i))
            continue;
        buffers_preserve();
        if (argument->problem || !secret_series_is_valid(&series))
            report_problem(input, argument->problem ? argument->problem : SECRET_EMPTY_RANGE);
        else
            fill(&series, argument->span, stream);
    }
}

void inputs_report_unfilled(void)
{
    for (size_t i = 0; i < recorder.orders.input_count; i++)
        if (claim(i))
            report_problem(&recorder.orders.inputs[i], SECRET_NEVER_RAN);
}

EXPORT void warpgrade_fill_input(void *pointer, size_t count, int number_class, int size, double least,
                                 double most)
{
    struct secret_series series = {recorder.orders.seed,
                                   SECRET_FIRST_CALL + harness_calls++,
                                   {(enum number_class)number_class, (unsigned)size, 1},
                                   least,
                                   most};
    struct address_span span = {(word)pointer, count * (size_t)size};
    buffers_preserve();
    if (!recorder_wait_quietly())
        return;
    const char *problem = secret_series_is_valid(&series) ? allocation_refuses(span) : SECRET_EMPTY_RANGE;
    if (problem)
        report_problem(NULL, problem);
    else
        fill(&series, span, NULL);
    recorder_wait_quietly();
}

EXPORT void warpgrade_printf(const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    report_frame(FRAME_HARNESS_TEXT, (struct bytes){0}, buffer_bytes(&text));
    if (text.size)
        fwrite(text.data, 1, text.size, stdout);
    buffer_free(&text);
}
