// A launch from request to end: checking it, recording it and running it.
#include "device/server/launches.h"

#include "device/server/advice.h"
#include "device/server/allocations.h"
#include "device/server/captures.h"
#include "device/server/host_view.h"
#include "device/server/inputs.h"
#include "device/server/kernels.h"
#include "device/server/progress.h"
#include "device/server/queue.h"
#include "device/server/reporter.h"
#include "device/server/streams.h"
#include "device/watch/setup.h"
#include "device/watch/watch.h"
#include "protocol/kernel_name.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#define LAUNCH_TIME 4096

#define CHECK_LAUNCHES " Call cudaGetLastError() after a launch to hear of this."

static const char *const remedies[] = {
    [LAUNCH_EMPTY_GRID] = "Integer division rounds down: compute the number of blocks as "
                          "(n + threads - 1) / threads, and skip the launch when n is 0." CHECK_LAUNCHES,
    [LAUNCH_EMPTY_BLOCK] = "In <<<blocks, threads>>> the second number, and each part of a dim3, must be at "
                           "least 1." CHECK_LAUNCHES,
    [LAUNCH_BLOCK_TOO_LARGE] = "Use smaller blocks and more of them, such as <<<(n + 255) / 256, 256>>>. In "
                               "<<<blocks, threads>>> the blocks come first." CHECK_LAUNCHES,
    [LAUNCH_GRID_TOO_LARGE] = "Put the long side of the grid along x, or let each thread loop over several "
                              "elements. A negative number of blocks also looks this large." CHECK_LAUNCHES,
    [LAUNCH_OUTSIDE_BOUNDS] = "Launch the blocks that the kernel was declared for, or change its "
                              "declaration." CHECK_LAUNCHES,
    [LAUNCH_TOO_MUCH_SHARED] =
        "The third number in <<<>>> is bytes for each block. Use a smaller tile, or allow "
        "more with cudaFuncSetAttribute and "
        "cudaFuncAttributeMaxDynamicSharedMemorySize." CHECK_LAUNCHES,
    [LAUNCH_TOO_MANY_REGISTERS] = "Use smaller blocks, or tell the compiler their size with "
                                  "__launch_bounds__." CHECK_LAUNCHES,
};

struct refusal {
    enum cuda_error error;
    const char *remedy; // NULL when the launch itself is not at fault
    char reason[200];
};

static uint32_t threads_of(const struct launch_work *launch)
{
    return launch->block[0] * launch->block[1] * launch->block[2];
}

static uint64_t shared_bytes_of(const struct launch_work *launch)
{
    return launch->kernel->needs.static_shared_bytes + launch->shared_bytes;
}

static uint32_t resident_blocks(const struct server *server, const struct launch_work *launch)
{
    const struct profile *profile = server->setup.profile;
    return profile->multiprocessors * profile_resident_blocks(profile, threads_of(launch),
                                                              launch->kernel->needs.registers,
                                                              shared_bytes_of(launch));
}

static enum cuda_error error_for(const struct server *server, enum launch_problem problem)
{
    if (problem == LAUNCH_TOO_MANY_REGISTERS)
        return cudaErrorLaunchOutOfResources;
    // CUDA 13 no longer checks the geometry itself, and passes on what the driver says.
    bool geometry = problem == LAUNCH_EMPTY_GRID || problem == LAUNCH_EMPTY_BLOCK ||
                    problem == LAUNCH_BLOCK_TOO_LARGE || problem == LAUNCH_GRID_TOO_LARGE;
    if (geometry && server->setup.cudart_version < 13000)
        return cudaErrorInvalidConfiguration;
    return cudaErrorInvalidValue;
}

static struct refusal check_launch(const struct server *server, const struct exchange *call,
                                   const struct launch_work *launch)
{
    if (server->sticky_error)
        return (struct refusal){server->sticky_error, NULL, "an earlier kernel had faulted"};
    if (!call->stream && !call->graph)
        return (struct refusal){
            cudaErrorInvalidResourceHandle,
            "The fourth value in <<<>>> must come from cudaStreamCreate, and not have been "
            "destroyed.",
            "its stream does not exist"};
    struct launch_verdict verdict =
        profile_check_launch(&launch->kernel->needs, launch->grid, launch->block, launch->shared_bytes);
    struct refusal refusal = {.error = cudaSuccess};
    double blocks = (double)launch->grid[0] * launch->grid[1] * launch->grid[2];
    if (verdict.problem != LAUNCH_ACCEPTED) {
        refusal = (struct refusal){.error = error_for(server, verdict.problem),
                                   .remedy = remedies[verdict.problem]};
        snprintf(refusal.reason, sizeof refusal.reason, "%s", verdict.reason);
    } else if (launch->cooperative && blocks > resident_blocks(server, launch)) {
        refusal =
            (struct refusal){.error = cudaErrorCooperativeLaunchTooLarge,
                             .remedy = "All blocks of a cooperative launch must fit on the GPU at once: size "
                                       "the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor."};
        snprintf(refusal.reason, sizeof refusal.reason,
                 "%.0f blocks in a cooperative launch; the limit is %u", blocks,
                 resident_blocks(server, launch));
    }
    return refusal;
}

static void record_launch(struct server *server, const struct work *work, const struct stream *stream,
                          const struct refusal *refusal)
{
    const struct launch_work *launch = &work->launch;
    if (server->launch_count++ == server->setup.launch_limit) {
        reporter_stop(server, "output-limit", (struct code_location){.call = work->place},
                      "The program made more than the limit of %" PRIu64 " launches.",
                      server->setup.launch_limit);
        return;
    }
    const uint32_t *grid = launch->grid, *block = launch->block;
    json_int_t shared_bytes = launch->shared_bytes > INT64_MAX ? INT64_MAX : (json_int_t)launch->shared_bytes;
    reporter_json(server, FRAME_LAUNCH,
                  json_pack("{so s[III] s[III] sI sI ss? ss? sb so}", "kernel",
                            json_text(launch->kernel->name), "grid", (json_int_t)grid[0], (json_int_t)grid[1],
                            (json_int_t)grid[2], "block", (json_int_t)block[0], (json_int_t)block[1],
                            (json_int_t)block[2], "shared_bytes", shared_bytes, "stream",
                            (json_int_t)(stream ? stream->number : 0), "error",
                            refusal ? cuda_error_name(refusal->error) : NULL, "refusal",
                            refusal ? refusal->reason : NULL, "replaced", launch->replaced, "place",
                            finding_log_place(server->log, (struct code_location){.call = work->place})));
}

void launch_announce(struct server *server, struct queued_op *op, const struct stream *stream)
{
    op->printed = (struct printed){.launch = (uint32_t)server->launch_count,
                                   .place = op->work.place,
                                   .kernel = op->work.launch.kernel->name};
    record_launch(server, &op->work, stream, NULL);
}

static void replace_geometry(const struct setup *setup, struct launch_work *launch)
{
    if (!setup->replace_kernel || !kernel_name_matches(launch->kernel->name, setup->replace_kernel))
        return;
    if (setup->replace_grid[0])
        memcpy(launch->grid, setup->replace_grid, sizeof launch->grid);
    if (setup->replace_block[0])
        memcpy(launch->block, setup->replace_block, sizeof launch->block);
    launch->replaced = true;
}

// Tail: a launch_request and the parameters.
enum cuda_error launch_plain(struct server *server, struct exchange *call)
{
    struct launch_request request;
    if (!exchange_read(server, call, &request, sizeof request))
        return cudaErrorUnknown;
    struct kernel_entry *kernel = kernel_entry_find(server, request.kernel);
    if (!kernel || call->tail.size - sizeof request != kernel_function(kernel->kernel)->parameter_bytes)
        return reporter_malformed(server, "a launch that fits no kernel");
    if (request.cluster_blocks > 1)
        return reporter_unsupported(server, (struct code_location){.call = call->place},
                                    "thread block clusters");

    struct work work = work_for(call, WORK_LAUNCH);
    work.launch = (struct launch_work){
        .kernel = kernel, .shared_bytes = request.shared_bytes, .cooperative = request.cooperative != 0};
    memcpy(work.launch.grid, request.grid, sizeof request.grid);
    memcpy(work.launch.block, request.block, sizeof request.block);
    replace_geometry(&server->setup, &work.launch);
    struct refusal refusal = check_launch(server, call, &work.launch);
    if (!refusal.error) {
        buffer_add(&work.data, call->tail.data + sizeof request, call->tail.size - sizeof request);
        advice_hear_launch(server, &work);
        return stream_submit(server, call, work, NULL);
    }
    record_launch(server, &work, call->stream, &refusal);
    if (refusal.remedy)
        reporter_finding(server,
                         (struct log_entry){.kind = FINDING_BAD_LAUNCH,
                                            .place.call = call->place,
                                            .remedy = refusal.remedy,
                                            .kernel = kernel->name},
                         "This launch of %s never ran. It was refused with %s: %s.", kernel->name,
                         cuda_error_name(refusal.error), refusal.reason);
    return refusal.error;
}

struct launch_facts launch_describe(void *context, void *tag)
{
    const struct server *server = context;
    const struct queued_op *op = tag;
    const struct work *work = &op->work;
    const struct kernel_entry *kernel = work->launch.kernel;
    const char *variable = NULL;
    for (size_t i = 0; !variable && i < numbers_count(&work->data); i++)
        variable = variable_at_host(server, numbers_of(&work->data)[i]);
    return (struct launch_facts){
        .number = op->printed.launch + 1,
        .host_variable = variable,
        .failed_allocation = server->failed_allocation,
        .failed_bytes = server->failed_bytes,
        .kernel = kernel->name,
        .call = work->place,
        .registers = kernel->needs.registers,
        .spill_bytes = kernel->spill_bytes,
        .shared_bytes = (uint32_t)shared_bytes_of(&work->launch),
        .occupancy = profile_occupancy(server->setup.profile, threads_of(&work->launch),
                                       kernel->needs.registers, shared_bytes_of(&work->launch)),
    };
}

struct launch_argument launch_find_argument(const struct server *server, const struct queued_op *op,
                                            uint32_t index)
{
    const struct ptx_function *function = kernel_function(op->work.launch.kernel->kernel);
    uint64_t address;
    if (index >= function->parameter_count)
        return (struct launch_argument){.problem = "the kernel has no such argument"};
    if (function->parameters[index].size != sizeof address)
        return (struct launch_argument){.problem = "that argument is not a pointer"};
    memcpy(&address, op->work.data.data + function->parameters[index].offset, sizeof address);
    struct allocation *allocation = allocation_at(server, address);
    if (!allocation)
        return (struct launch_argument){.problem = "that argument does not point into device memory"};
    if (allocation->freed)
        return (struct launch_argument){.problem = "that argument's memory had been freed"};
    // Without secret inputs, rubrics and frozen results count from the start of the allocation.
    size_t others = server->setup.options.input_count ? numbers_count(&op->work.data) : 0;
    struct address_span whole = {allocation->base, allocation->size};
    return (struct launch_argument){NULL, allocation,
                                    argument_span(whole, address, numbers_of(&op->work.data), others)};
}

static void zero_arguments(struct server *server, const struct queued_op *op)
{
    for (size_t i = 0; i < numbers_count(&op->work.data); i++) {
        struct allocation *allocation = allocation_at(server, numbers_of(&op->work.data)[i]);
        if (!allocation || allocation->freed)
            continue;
        captures_preserve(server, allocation, 0, allocation->size);
        memset(allocation->bytes, 0, allocation->size);
    }
}

static void begin(struct server *server, struct queued_op *op)
{
    const struct launch_work *launch = &op->work.launch;
    struct launch_config config = {
        .kernel = launch->kernel->kernel,
        .dynamic_shared_bytes = (uint32_t)launch->shared_bytes,
        .parameters = buffer_bytes(&op->work.data).data,
        .cooperative = launch->cooperative,
        .resident_blocks = resident_blocks(server, launch),
        .stack_bytes = (uint32_t)server->limits[LIMIT_STACK],
        .stream = op->track,
        .tag = op,
    };
    memcpy(config.grid, launch->grid, sizeof config.grid);
    memcpy(config.block, launch->block, sizeof config.block);
    op->launch = launch_start(server->executor, &config);
    queue_spend(server, LAUNCH_TIME);
}

void launch_report_fault(struct server *server, uint32_t launch, enum cuda_error error)
{
    reporter_json(server, FRAME_LAUNCH_FAULT,
                  json_pack("{sI ss}", "launch", (json_int_t)launch, "fault", cuda_error_name(error)));
}

static void stop_as_hung(struct server *server, const struct queued_op *op)
{
    reporter_stop(server, "timeout", (struct code_location){.site = launch_status(op->launch).place.site},
                  "The kernel %s can never finish: its threads wait for something that will not happen.",
                  op->work.launch.kernel->name);
}

static enum launch_state run_slices(struct server *server, struct queued_op *op, uint64_t quantum,
                                    bool is_new)
{
    uint64_t instructions = executor_instructions(server->executor), before = executor_work(server->executor);
    enum launch_state state = LAUNCH_RUNNING;
    if (is_new &&
        launch_skip(op->launch,
                    server->setup.instruction_cap ? UINT64_MAX : progress_work_allowed(server) - 1)) {
        state = LAUNCH_DONE;
        progress_judge(server, op);
    }
    // Short slices let a flood of output be stopped soon.
    for (bool first = true; state == LAUNCH_RUNNING && executor_work(server->executor) - before < quantum &&
                            !server_must_stop(server);
         first = false) {
        state = launch_run(op->launch, MIN(launch_slice(op->launch), progress_work_allowed(server)));
        // A long kernel may meet the wall clock, and then what it has told so far is all that warpgrade gets.
        if (state == LAUNCH_RUNNING && first)
            reporter_flush(server);
        if (state == LAUNCH_RUNNING || state == LAUNCH_STALLED || state == LAUNCH_DONE)
            progress_judge(server, op);
    }
    queue_spend(server, executor_instructions(server->executor) - instructions);
    return state;
}

enum turn launch_take_turn(struct server *server, struct queued_op *op, uint64_t quantum)
{
    enum kernel_mode mode = server->setup.options.kernels;
    bool is_new = !op->launch;
    if (is_new)
        inputs_fill_arguments(server, op);
    host_lend_memory(server, op);
    if (mode == KERNELS_IDLE) {
        queue_spend(server, LAUNCH_TIME);
        captures_note_launch(server, op, false);
        return TURN_DONE;
    }
    if (is_new)
        begin(server, op);
    captures_preserve_from_launch(server, op);
    enum launch_state state = run_slices(server, op, quantum, is_new);
    if (state == LAUNCH_DONE && mode == KERNELS_ZERO)
        zero_arguments(server, op);
    host_collect_uses(server, op);
    struct launch_status status = launch_status(op->launch);
    switch (state) {
    case LAUNCH_RUNNING:
        return TURN_RUNNING;
    case LAUNCH_STALLED:
        return TURN_STALLED;
    case LAUNCH_DEADLOCKED:
        stop_as_hung(server, op);
        return TURN_STALLED;
    case LAUNCH_UNSUPPORTED:
        reporter_unsupported(server, (struct code_location){.site = status.place.site}, status.unsupported);
        return TURN_STALLED;
    case LAUNCH_FAULTED:
        queue_fault(server, op, status.cuda_error);
        launch_report_fault(server, op->printed.launch, status.cuda_error);
        break;
    case LAUNCH_DONE:
        break;
    }
    captures_note_launch(server, op, state == LAUNCH_FAULTED);
    return TURN_DONE;
}

void launch_abandon(struct server *server, struct queued_op *op)
{
    if (launch_status(op->launch).state != LAUNCH_STALLED)
        return;
    launch_give_up(op->launch);
    stop_as_hung(server, op);
}
