#include "device/server/inputs.h"

#include "base/map.h"
#include "device/gpu/gpu.h"
#include "device/server/allocations.h"
#include "device/server/captures.h"
#include "device/server/channel.h"
#include "device/server/kernels.h"
#include "device/server/launches.h"
#include "device/server/reporter.h"
#include "device/server/streams.h"
#include "device/watch/watch.h"
#include "protocol/kernel_name.h"

#include <stdlib.h>

#define PIECE (1 * MIB)

struct rubric_input {
    bool was_due;
    struct secret_series series;
    struct address_span span; // empty unless it was filled
};

struct inputs {
    struct rubric_input *of_rubric;
    struct map *sent_until; // by an allocation's base: the end of the host's copies into it
    uint64_t harness_calls;
    bool has_problem;
};

struct inputs *inputs_new(struct arena *arena, size_t count)
{
    struct inputs *inputs = ARENA_NEW(arena, struct inputs);
    inputs->of_rubric = ARENA_ARRAY(arena, struct rubric_input, count);
    inputs->sent_until = map_new(arena);
    return inputs;
}

// `input` is NULL for a call of warpgrade_input. Only the first problem is told.
static void report_problem(struct server *server, const struct secret_input *input, const char *why)
{
    if (server->inputs->has_problem)
        return;
    server->inputs->has_problem = true;
    const char *problem = secret_input_problem(server->arena, input, why);
    reporter_json(server, FRAME_INPUT_PROBLEM, json_pack("{so}", "problem", json_text(problem)));
}

// `first` is the index of the span's first value. A NULL allocation is the program's own memory.
static void write_values(struct server *server, const struct secret_series *series, uint64_t first,
                         struct allocation *allocation, struct address_span span)
{
    uint64_t element = series->type.size, offset = allocation ? span.address - allocation->base : 0;
    if (allocation)
        captures_preserve(server, allocation, offset, span.size);
    if (allocation && (!server->gpu || allocation->kind == ALLOCATION_PINNED)) {
        secret_series_fill(series, first, span.size / element, allocation->bytes + offset);
        return;
    }
    unsigned char *piece = server_allocate(PIECE);
    for (uint64_t at = 0; at < span.size && !server->stopped; at += PIECE) {
        uint64_t size = span.size - at < PIECE ? span.size - at : PIECE;
        secret_series_fill(series, first + at / element, size / element, piece);
        if (allocation)
            gpu_write(server, allocation, offset + at, size, piece);
        else
            channel_push(server, (struct transfer){span.address + at, 0, piece, 0, size, 1});
    }
    free(piece);
}

static void fill(struct server *server, const struct queued_op *op, const struct secret_series *series,
                 struct allocation *allocation, struct address_span span)
{
    span.size -= span.size % series->type.size;
    if (server->gpu)
        gpu_clock_input(server);
    if (server->gpu && (!allocation || allocation->kind == ALLOCATION_PINNED))
        gpu_clock_host_has_read(server);
    if (allocation && allocation->registered)
        allocation = NULL;
    // Among several streams a rubric's fill would seem to race with the program's own work.
    if (allocation && (op->work.kind == WORK_INPUT || !streams_are_several(server)))
        watch_memset(server->watch, op->track, op->work.place,
                     (struct watch_range){allocation, span.address - allocation->base}, span.size);
    write_values(server, series, 0, allocation, span);
}

void inputs_fill_arguments(struct server *server, const struct queued_op *op)
{
    const struct run_options *options = &server->setup.options;
    for (size_t i = 0; i < options->input_count; i++) {
        const struct secret_input *wanted = &options->inputs[i];
        struct rubric_input *input = &server->inputs->of_rubric[i];
        if (input->was_due || !kernel_name_matches(op->work.launch.kernel->name, wanted->kernel))
            continue;
        input->was_due = true;
        input->series = (struct secret_series){options->seed, i, wanted->type, wanted->least, wanted->most};
        struct launch_argument argument = launch_find_argument(server, op, wanted->argument);
        if (argument.problem || !secret_series_is_valid(&input->series))
            report_problem(server, wanted, argument.problem ? argument.problem : SECRET_EMPTY_RANGE);
        else
            fill(server, op, &input->series, argument.allocation, input->span = argument.span);
    }
}

void inputs_hear_copy(struct server *server, const struct work *work, struct allocation *to,
                      const struct allocation *from)
{
    struct inputs *inputs = server->inputs;
    const struct copy_work *copy = &work->copy;
    if (!server->setup.options.input_count || work->kind != WORK_COPY || !to ||
        (from && from->kind != ALLOCATION_PINNED) || copy->height > 1 || copy->depth > 1)
        return;
    struct address_span copied = {copy->to.address, copy->width};
    uint64_t sent_until = (uintptr_t)map_find_object(inputs->sent_until, (void *)to->base);
    if (copied.address + copied.size > sent_until)
        map_set_object(inputs->sent_until, (void *)to->base, (void *)(copied.address + copied.size));
    for (size_t i = 0; i < server->setup.options.input_count; i++) {
        const struct rubric_input *input = &inputs->of_rubric[i];
        unsigned element = input->series.type.size;
        struct address_span chunk = secret_late_chunk(input->span, element, copied, sent_until);
        if (chunk.size)
            write_values(server, &input->series, (chunk.address - input->span.address) / element, to, chunk);
    }
}

// Arguments: the address, the count of elements, their number_class and their size. Tail: an input_range.
enum cuda_error harness_input(struct server *server, struct exchange *call)
{
    struct input_range range;
    if (!exchange_read(server, call, &range, sizeof range))
        return cudaErrorUnknown;
    struct element_type type = {(enum number_class)call->arguments[2], (unsigned)call->arguments[3], 1};
    struct work work = work_for(call, WORK_INPUT);
    work.harness.series = (struct secret_series){server->setup.options.seed,
                                                 SECRET_FIRST_CALL + server->inputs->harness_calls++, type,
                                                 range.least, range.most};
    bool valid = secret_series_is_valid(&work.harness.series);
    if (!valid || call->arguments[1] > server->setup.memory_limit / type.size) {
        report_problem(server, NULL,
                       valid ? "it is larger than the limit on device memory" : SECRET_EMPTY_RANGE);
        return cudaErrorInvalidValue;
    }
    work.harness.span = (struct address_span){call->arguments[0], call->arguments[1] * type.size};
    call->reply.wait_mode = WAIT_TO_KNOW;
    return streams_join(server, call, work);
}

void inputs_carry_out(struct server *server, const struct queued_op *op)
{
    struct allocation *allocation;
    const char *problem = allocation_holding(server, op->work.harness.span, &allocation);
    if (problem)
        report_problem(server, NULL, problem);
    else
        fill(server, op, &op->work.harness.series, allocation, op->work.harness.span);
}

void inputs_report_unfilled(struct server *server)
{
    for (size_t i = 0; i < server->setup.options.input_count; i++)
        if (!server->inputs->of_rubric[i].was_due)
            report_problem(server, &server->setup.options.inputs[i], SECRET_NEVER_RAN);
}
