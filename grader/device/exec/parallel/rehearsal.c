#include "device/exec/parallel/rehearsal.h"

#include <sys/param.h>

enum {
    MOST_ALLOCATIONS = 64
};

#define MOST_JOURNAL_BYTES (8 * MIB)
#define MOST_FRAME_BYTES (8 * MIB)
#define MOST_BLOCK_WORK (UINT64_C(1) << 26)

struct allocation_copy {
    struct allocation copy;
    struct allocation *real;
    bool may_change; // in this launch
    bool reads_freely;
};

struct rehearsal {
    const struct running_launch *real;
    struct journal *journal;
    struct executor executor;
    struct kernel kernel;
    struct running_launch launch;
    struct block *place;
    struct allocation_copy allocations[MOST_ALLOCATIONS];
    size_t allocation_count;
};

// A memory op remembers where it went, so each thread needs its own.
static struct routine *copy_routine(struct rehearsal *rehearsal, const struct routine *real)
{
    struct arena *arena = rehearsal->executor.arena;
    struct routine *routine = ARENA_NEW(arena, struct routine);
    *routine = *real;
    routine->spare = NULL;
    routine->ops = ops_keep(arena, real->ops, real->op_count);
    for (uint32_t i = 0; i < routine->op_count; i++)
        access_forget_allocation(&routine->ops[i], rehearsal->executor.simd);
    return routine;
}

struct rehearsal *rehearsal_new(const struct running_launch *real, struct journal *journal)
{
    struct arena *arena = arena_new();
    struct rehearsal *rehearsal = ARENA_NEW(arena, struct rehearsal);
    rehearsal->real = real;
    rehearsal->journal = journal;
    rehearsal->executor = *real->executor;
    rehearsal->executor.arena = arena;
    rehearsal->executor.thread_bytes = THREAD_BYTES_LIMIT - MOST_FRAME_BYTES;

    struct kernel *kernel = &rehearsal->kernel;
    *kernel = *real->config.kernel;
    kernel->executor = &rehearsal->executor;
    kernel->routines = ARENA_ARRAY(arena, struct routine *, kernel->routine_count);
    for (size_t i = 0; i < kernel->routine_count; i++)
        kernel->routines[i] = copy_routine(rehearsal, real->config.kernel->routines[i]);

    struct running_launch *launch = &rehearsal->launch;
    *launch = *real;
    launch->arena = arena;
    launch->executor = &rehearsal->executor;
    launch->config.kernel = kernel;
    launch->rehearsal = rehearsal;
    launch->watch = real->watch ? watch_rehearsal_begin(real->watch) : NULL;
    launch->pause_at = MIN(real->pause_at - real->work, MOST_BLOCK_WORK);
    launch->round = (struct round){.slice_end = BLOCK_SLICE};
    rehearsal->place = block_new(launch);
    return rehearsal;
}

void rehearsal_free(struct rehearsal *rehearsal)
{
    if (!rehearsal)
        return;
    block_free(&rehearsal->launch, rehearsal->place);
    activation_free_spares(&rehearsal->kernel);
    if (rehearsal->launch.watch)
        watch_rehearsal_end(rehearsal->launch.watch);
    arena_free(rehearsal->executor.arena);
}

static bool runs_to_its_end(struct rehearsal *rehearsal, uint64_t number)
{
    if (_setjmp(rehearsal->launch.stop))
        return false;
    block_begin(&rehearsal->launch, rehearsal->place, number);
    return block_run(&rehearsal->launch, rehearsal->place) == BLOCK_DONE;
}

void rehearsal_run(struct rehearsal *rehearsal, struct rehearsed_block *block)
{
    struct running_launch *launch = &rehearsal->launch;
    struct journal *journal = rehearsal->journal;
    size_t begin = journal_begin_block(journal);
    launch->counts = (struct launch_counts){0};
    launch->work = 0;
    launch->blocks.started = block->started;
    if (!runs_to_its_end(rehearsal, block->number))
        return;
    block_end(launch, rehearsal->place);
    for (size_t i = 0; i < rehearsal->allocation_count; i++)
        journal_add_touches(journal, rehearsal->allocations[i].real, &rehearsal->allocations[i].copy);
    block->span = (struct journal_span){journal, begin, journal->entries.size};
    block->counts = launch->counts;
    block->work = launch->work;
    block->succeeded = (!launch->watch || watch_rehearsal_is_clean(launch->watch, rehearsal->real->watch)) &&
                       !journal_reads_own_writes(block->span);
}

static void require(struct rehearsal *rehearsal, bool condition)
{
    if (!condition)
        launch_needs_its_turn(&rehearsal->launch);
}

struct allocation *rehearsal_copy_of(struct rehearsal *rehearsal, struct allocation *allocation)
{
    for (size_t i = 0; i < rehearsal->allocation_count; i++)
        if (rehearsal->allocations[i].real == allocation)
            return &rehearsal->allocations[i].copy;
    require(rehearsal, rehearsal->allocation_count < MOST_ALLOCATIONS);
    const struct running_launch *real = rehearsal->real;
    bool may_change = launch_may_write(real, allocation);
    struct allocation_copy *added = &rehearsal->allocations[rehearsal->allocation_count++];
    *added =
        (struct allocation_copy){*allocation, allocation, may_change,
                                 !may_change && (!real->watch || allocation->kind == ALLOCATION_CONSTANT ||
                                                 watch_ignores_loads(real->watch, allocation))};
    added->copy.read_end = added->copy.written_end = 0;
    added->copy.read_begin = added->copy.written_begin = UINT64_MAX;
    return &added->copy;
}

bool rehearsal_reads_freely(const struct allocation *copy)
{
    return ((const struct allocation_copy *)copy)->reads_freely;
}

// Flags and locks are for threads that run side by side. An atomic whose result nobody reads can wait, unless
// the host takes part.
static bool needs_no_order(const struct access *access)
{
    return access->kind == ACCESS_ATOMIC
               ? access->order == ORDER_RELAXED && access->result_unused &&
                     access->operation != ATOMIC_COMPARE && access->scope != SCOPE_SYSTEM
               : access->order == ORDER_PLAIN;
}

static void check_journal(struct rehearsal *rehearsal)
{
    require(rehearsal, rehearsal->journal->entries.size < MOST_JOURNAL_BYTES);
}

bool rehearsal_takes_access(struct rehearsal *rehearsal, const struct access_request *request)
{
    const struct allocation_copy *target = (const struct allocation_copy *)request->access.allocation;
    bool watched = rehearsal->launch.watch, loads = request->access.kind == ACCESS_LOAD;
    require(rehearsal, needs_no_order(&request->access) || (!target && !watched));
    if (!target || (loads && target->reads_freely))
        return false;
    struct access access = request->access;
    access.allocation = target->real;
    require(rehearsal, loads ? !watched || watch_finds_defined(&access) : target->may_change);
    check_journal(rehearsal);
    journal_add_access(rehearsal->journal, &access, request->atomic.global_rule, target->may_change);
    return true;
}

void rehearsal_note_barrier(struct rehearsal *rehearsal, bool whole_block)
{
    require(rehearsal, whole_block);
    journal_add_barrier(rehearsal->journal);
}

void rehearsal_note_warp_sync(struct rehearsal *rehearsal, uint32_t warp, lane_mask mask, bool orders_memory)
{
    check_journal(rehearsal);
    journal_add_warp_sync(rehearsal->journal, warp, mask, orders_memory);
}
