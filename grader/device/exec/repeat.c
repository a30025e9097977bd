// Benchmarks repeat one launch hundreds of times. If a run of it leaves memory as it found it, and depends on
// nothing else, the next would do just the same, and so need only be counted.
#include "device/exec/ops/access.h"

#include <stdlib.h>

#define MOST_SNAPSHOT_BYTES (256 * MIB)

enum {
    LEAST_WORK = 1 << 14,
    BYTES_FOR_AN_INSTRUCTION = 64, // of a snapshot, at most
};

void executor_note_change(struct executor *executor)
{
    executor->repeats.changes++;
}

uint64_t executor_skipped_work(const struct executor *executor)
{
    return executor->repeats.skipped_work;
}

static bool follows_its_like(const struct running_launch *launch)
{
    const struct executor *executor = launch->executor;
    const struct repeats *repeats = &executor->repeats;
    const struct launch_config *a = &launch->config, *b = &repeats->config;
    return repeats->runs && repeats->changes_at_end == repeats->changes &&
           repeats->work_at_end == executor->work && a->kernel == b->kernel &&
           memcmp(a->grid, b->grid, sizeof a->grid) == 0 &&
           memcmp(a->block, b->block, sizeof a->block) == 0 &&
           a->dynamic_shared_bytes == b->dynamic_shared_bytes && a->resident_blocks == b->resident_blocks &&
           a->stack_bytes == b->stack_bytes && a->stream == b->stream &&
           memcmp(a->parameters, buffer_bytes(&repeats->parameters).data, repeats->parameters.size) == 0;
}

// Most repeated launches do change memory, so ever fewer of them are examined.
static bool is_worth_examining(const struct running_launch *launch, uint64_t bytes)
{
    const struct executor_config *config = &launch->executor->config;
    const struct repeats *repeats = &launch->executor->repeats;
    bool is_power_of_four = !(repeats->runs & (repeats->runs - 1)) && __builtin_ctzll(repeats->runs) % 2 == 0;
    return is_power_of_four && launch->info.writes_known && !launch->config.cooperative &&
           config->schedule != SCHEDULE_SHUFFLED && !(config->watch && watch_measures(config->watch)) &&
           repeats->status.work >= LEAST_WORK && bytes <= MOST_SNAPSHOT_BYTES &&
           bytes / BYTES_FOR_AN_INSTRUCTION <= repeats->status.work;
}

static void take_snapshot(struct running_launch *launch)
{
    struct allocation *const *written = launch->info.written;
    uint64_t bytes = 0;
    for (size_t i = 0; i < launch->info.written_count; i++) {
        if (written[i]->freed || access_is_host_visible(written[i]))
            return;
        bytes += written[i]->size;
    }
    if (!is_worth_examining(launch, bytes) || !(launch->snapshot = malloc(bytes + 1)))
        return;
    unsigned char *at = launch->snapshot;
    for (size_t i = 0; i < launch->info.written_count; i++)
        at = mempcpy(at, written[i]->bytes, written[i]->size);
    // So that each allocation that the launch touches is looked up, and so is seen.
    const struct kernel *kernel = launch->config.kernel;
    for (size_t i = 0; i < kernel->routine_count; i++)
        for (uint32_t k = 0; k < kernel->routines[i]->op_count; k++)
            access_forget_allocation(&kernel->routines[i]->ops[k], launch->executor->simd);
}

static bool matches_snapshot(const struct running_launch *launch)
{
    const unsigned char *at = launch->snapshot;
    for (size_t i = 0; i < launch->info.written_count; at += launch->info.written[i++]->size)
        if (memcmp(at, launch->info.written[i]->bytes, launch->info.written[i]->size) != 0)
            return false;
    return true;
}

bool launch_skip(struct running_launch *launch, uint64_t most_work)
{
    struct executor *executor = launch->executor;
    struct repeats *repeats = &executor->repeats;
    if (launch->status.state != LAUNCH_RUNNING)
        return false;
    launch->may_repeat = true;
    launch->work_before = executor->work;
    launch->changes_before = repeats->changes;
    if (!follows_its_like(launch)) {
        repeats->runs = 0;
        return false;
    }
    if (!repeats->changes_nothing || repeats->status.work > most_work ||
        (launch->watch && !watch_repeat_launch(launch->watch))) {
        take_snapshot(launch);
        return false;
    }
    launch->status = repeats->status;
    launch->work = launch->work_at_block = launch->status.work;
    executor->instructions += launch->status.instructions;
    repeats->work_at_end = executor->work += launch->work;
    repeats->skipped_work += launch->work;
    launch->may_repeat = false;
    launch_wind_up(launch);
    return true;
}

void repeat_note_end(struct running_launch *launch)
{
    struct executor *executor = launch->executor;
    struct repeats *repeats = &executor->repeats;
    bool ran_alone = launch->may_repeat && launch->status.state == LAUNCH_DONE && !launch->family &&
                     launch->work_before + launch->work == executor->work &&
                     launch->changes_before == repeats->changes;
    if (ran_alone) {
        repeats->changes_nothing = launch_is_examined(launch) && matches_snapshot(launch);
        repeats->runs++;
        repeats->config = launch->config;
        repeats->status = launch->status;
        repeats->work_at_end = executor->work;
        repeats->changes_at_end = repeats->changes;
        buffer_resize(&repeats->parameters, 0);
        buffer_add(&repeats->parameters, launch->config.parameters,
                   launch->config.kernel->function->parameter_bytes);
    }
    launch->may_repeat = false;
    free(launch->snapshot);
    launch->snapshot = NULL;
}
