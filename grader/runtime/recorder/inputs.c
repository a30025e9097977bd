// Secret inputs, and the harness's own text.

#include "runtime/recorder/recorder.h"

#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define PIECE (4 * MIB)

struct rubric_input {
    bool was_due;
    struct secret_series series;
    struct address_span span; // empty unless it was filled
};

static struct rubric_input *inputs; // one for each of the orders'
static struct map *sent_until;      // by an allocation's address: the end of the host's copies into it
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
static void fill(const struct secret_series *series, uint64_t first, struct address_span span, void *stream)
{
    size_t size = series->type.size, count = span.size / size, most = PIECE / size;
    if (!allocation_around(span.address).size) {
        secret_series_fill(series, first, count, (void *)span.address);
        return;
    }
    void *piece = recorder_allocate(PIECE);
    for (size_t done = 0; done < count; done += most) {
        size_t part = count - done < most ? count - done : most;
        secret_series_fill(series, first + done, part, piece);
        DRIVER("cuMemcpyAsync", span.address + done * size, piece, part * size, stream);
    }
    explicit_bzero(piece, span.size < PIECE ? span.size : PIECE);
    free(piece);
}

void inputs_start(void)
{
    inputs = ARENA_ARRAY(recorder.arena, struct rubric_input, recorder.orders.input_count);
    sent_until = map_new(recorder.arena);
}

// True only the first time.
static bool claim(size_t input)
{
    recorder_lock();
    bool is_first = !inputs[input].was_due;
    inputs[input].was_due = true;
    recorder_unlock();
    return is_first;
}

void inputs_fill_arguments(const struct launch_buffer *found, void *stream)
{
    const struct orders *orders = &recorder.orders;
    for (size_t i = 0; found && i < orders->input_count; i++) {
        const struct launch_buffer *argument = &found[orders->buffer_count + i];
        const struct secret_input *input = &orders->inputs[i];
        if (!argument->wanted || !claim(i))
            continue;
        inputs[i].series = (struct secret_series){orders->seed, i, input->type, input->least, input->most};
        if (argument->problem || !secret_series_is_valid(&inputs[i].series)) {
            report_problem(input, argument->problem ? argument->problem : SECRET_EMPTY_RANGE);
            continue;
        }
        // Other streams may be sending chunks of the array, or be about to use them.
        buffers_preserve();
        recorder_wait_quietly();
        fill(&inputs[i].series, 0, inputs[i].span = argument->span, stream);
        recorder_wait_quietly();
    }
}

void inputs_hear_allocation(word address)
{
    recorder_lock();
    if (map_find_object(sent_until, (void *)address))
        map_set_object(sent_until, (void *)address, NULL);
    recorder_unlock();
}

void inputs_hear_copy(struct address_span copied, word from, void *stream)
{
    if (!recorder.orders.input_count || memory_at(from) >= MANAGED_MEMORY || streams_is_capturing(stream))
        return;
    void *base = (void *)allocation_around(copied.address).address;
    recorder_lock();
    word earlier = (word)map_find_object(sent_until, base);
    if (copied.address + copied.size > earlier)
        map_set_object(sent_until, base, (void *)(copied.address + copied.size));
    recorder_unlock();
    for (const struct rubric_input *input = inputs; input < inputs + recorder.orders.input_count; input++) {
        unsigned element = input->series.type.size;
        struct address_span chunk = secret_late_chunk(input->span, element, copied, earlier);
        if (chunk.size)
            fill(&input->series, (chunk.address - input->span.address) / element, chunk, stream);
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
        fill(&series, 0, span, NULL);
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
