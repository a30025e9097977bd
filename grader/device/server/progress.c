#include "device/server/progress.h"

#include "device/server/kernels.h"
#include "device/server/reporter.h"

#include <inttypes.h>
#include <time.h>

#define SECONDS_BETWEEN_REPORTS 0.2

struct progress {
    uint64_t work_at_last_block; // of any launch, since one may be waiting for another
    uint32_t launch;
    double reported_at;
};

struct progress *progress_new(struct arena *arena)
{
    return ARENA_NEW(arena, struct progress);
}

void progress_report(struct server *server, const char *name, uint64_t done, uint64_t total)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    double now = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec, *last = &server->progress->reported_at;
    if (*last == 0)
        *last = now;
    if (now - *last < SECONDS_BETWEEN_REPORTS)
        return;
    *last = now;
    reporter_json(server, FRAME_PROGRESS,
                  json_pack("{sI so sI sI sI}", "launch", (json_int_t)server->progress->launch, "kernel",
                            json_text(name), "blocks_done", (json_int_t)done, "blocks", (json_int_t)total,
                            "instructions", (json_int_t)executor_work(server->executor)));
    reporter_flush(server);
}

// The job is finite as far as anyone can tell, so giving up is our lack.
static void stop_at_cap(struct server *server, const struct queued_op *op, const struct launch_status *status,
                        double launch_needs)
{
    uint64_t cap = server->setup.instruction_cap;
    const char *kernel = op->work.launch.kernel->name;
    const char *size =
        launch_needs > (double)cap
            ? arena_printf(server->arena,
                           "The kernel %s had finished %" PRIu64 " of %" PRIu64
                           " blocks, and would need about %.0f instructions",
                           kernel, status->blocks_done, status->block_count, launch_needs)
            : arena_printf(server->arena,
                           "The program was still finishing blocks in launch %" PRIu32 ", of %s",
                           op->printed.launch + 1, kernel);
    reporter_stop(server, "unsupported", (struct code_location){.call = op->work.place},
                  "%s; the CPU device stops at %" PRIu64
                  " instructions. Use a smaller size or fewer repeats, or a GPU.",
                  size, cap);
}

// The cap is there to bound the time, and a launch that was skipped took none.
static uint64_t work_at_cap(const struct server *server)
{
    return server->setup.instruction_cap + executor_skipped_work(server->executor);
}

uint64_t progress_work_allowed(const struct server *server)
{
    uint64_t work = executor_work(server->executor), limit = server->setup.instruction_limit;
    uint64_t next = work <= limit ? limit : work_at_cap(server);
    return next == UINT64_MAX ? next : work <= next ? next - work + 1 : 1;
}

void progress_judge(struct server *server, struct queued_op *op)
{
    struct launch_status status = launch_status(op->launch);
    uint64_t work = executor_work(server->executor);
    uint64_t limit = server->setup.instruction_limit, cap = server->setup.instruction_cap;
    if (status.blocks_done > op->blocks_done)
        server->progress->work_at_last_block = work;
    op->blocks_done = status.blocks_done;
    server->progress->launch = op->printed.launch;
    progress_report(server, op->work.launch.kernel->name, status.blocks_done, status.block_count);
    if (work <= limit)
        return;

    const char *kernel = op->work.launch.kernel->name;
    struct code_location place = {.site = status.state == LAUNCH_DONE ? 0 : status.place.site};
    place.call = place.site ? 0 : op->work.place;
    // The block in hand is left out, since it may be the one that never ends.
    double launch_needs = status.blocks_done ? (double)(status.work - status.work_since_block) /
                                                   (double)status.blocks_done * (double)status.block_count
                                             : 0;
    if (status.never_ends)
        reporter_stop(server, "timeout", place,
                      "The kernel %s was still running at the limit of %" PRIu64
                      " instructions, in a loop that never ends.",
                      kernel, limit);
    else if (!cap)
        reporter_stop(server, "timeout", place,
                      "The kernel %s was still running at the limit of %" PRIu64 " instructions.", kernel,
                      limit);
    else if (work - server->progress->work_at_last_block > limit)
        reporter_stop(server, "timeout", place,
                      "The kernel %s was still running at the limit of %" PRIu64
                      " instructions without finishing a block.",
                      kernel, limit);
    else if (work > work_at_cap(server) ||
             (work == server->progress->work_at_last_block && launch_needs > 2 * (double)cap))
        stop_at_cap(server, op, &status, launch_needs);
}
