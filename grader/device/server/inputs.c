#include "device/server/inputs.h"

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

struct inputs {
    bool *filled; // for each of the rubric's
    uint64_t harness_calls;
    bool has_problem;
};

struct inputs *inputs_new(struct arena *arena, size_t count)
{
    struct inputs *inputs = ARENA_NEW(arena, struct inputs);
    inputs->filled = ARENA_ARRAY(arena, bool, count);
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

// Memory that is not this process's gets the values a piece at a time. A NULL allocation is the program's
// own.
static void fill_elsewhere(struct server *server, const struct secret_series *series,
                           const struct allocation *allocation, struct address_span span)
{
    unsigned char *piece = server_allocate(PIECE);
    for (uint64_t at = 0; at < span.size && !server->stopped; at += PIECE) {
        uint64_t size = span.size - at < PIECE ? span.size - at : PIECE;
        secret_series_fill(series, at / series->type.size, size / series->type.size, piece);
        if (allocation)
            gpu_write(server, allocation, span.address - allocation->base + at, size, piece);
        else
            channel_push(server, (struct transfer){span.address + at, 0, piece, 0, size, 1});
    }
    free(piece);
}

static void fill(struct server *server, const struct queued_op *op, const struct secret_series *series,
                 struct allocation *allocation, struct address_span span)
{
    span.size -= span.size % series->type.size;
    bool for_host = !allocation || allocation->kind == ALLOCATION_PINNED;
    if (server->gpu)
        gpu_clock_input(server);
    if (server->gpu && for_host)
        gpu_clock_host_has_read(server);
    if (!allocation || allocation->registered) {
        fill_elsewhere(server, series, NULL, span);
        return;
    }
    uint64_t offset = span.address - allocation->base;
    captures_preserve(server, allocation, offset, span.size);
    watch_memset(server->watch, op->track, op->work.place, (struct watch_range){allocation, offset},
                 span.size);
    if (server->gpu && !for_host)
        fill_elsewhere(server, series, allocation, span);
    else
        secret_series_fill(series, 0, span.size / series->type.size, allocation->bytes + offset);
}

void inputs_fill_arguments(struct server *server, const struct queued_op *op)
{
    const struct run_options *options = &server->setup.options;
    for (size_t i = 0; i < options->input_count; i++) {
        const struct secret_input *input = &options->inputs[i];
        if (server->inputs->filled[i] || !kernel_name_matches(op->work.launch.kernel->name, input->kernel))
            continue;
        server->inputs->filled[i] = true;
        struct secret_series series = {options->seed, i, input->type, input->least, input->most};
        struct launch_argument argument = launch_find_argument(server, op, input->argument);
        if (argument.problem || !secret_series_is_valid(&series))
            report_problem(server, input, argument.problem ? argument.problem : SECRET_EMPTY_RANGE);
        else
            fill(server, op, &series, argument.allocation, argument.span);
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
        if (!server->inputs->filled[i])
            report_problem(server, &server->setup.options.inputs[i], SECRET_NEVER_RAN);
}
