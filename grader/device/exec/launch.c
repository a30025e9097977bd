// Which blocks are resident, and whose turn it is.
//
// Blocks run one after another in a single place for as long as each ends by itself. More become resident
// only when those that are seem to wait for one that has not started.
#include "device/exec/family.h"
#include "device/exec/parallel/wave.h"

enum {
    DEFAULT_RESIDENT_BLOCKS = 1024,
    IDLE_ROUNDS = 16,           // of spinning and writing with no block finished, before more are let in
    FIRST_STALL_PROBE = 4,      // rounds; later ones come at its powers
    LONGEST_STALL_CYCLE = 6,    // rounds
    STALL_PROBE_WORK = 1 << 25, // for each of them
    WORKSPACE_BYTES = 256,
    SHORT_QUANTUM = 1 << 14,
    LONG_QUANTUM = 1 << 24, // holds enough blocks for many threads
    LARGE_LAUNCH = 1 << 18, // work
    // A block that takes more than a slice is sampled for an endless loop: often at first, then ever less.
    ENDLESS_SAMPLES = 2048,
    MOST_SLICES_UNSAMPLED = 16,
};

#define SPARE_BYTES_LIMIT (UINT64_C(1) << 24) // of frames kept for later launches

bool launch_charge(struct running_launch *launch, uint64_t bytes)
{
    if (launch->executor->thread_bytes + bytes > THREAD_BYTES_LIMIT)
        return false;
    launch->executor->thread_bytes += bytes;
    return true;
}

void launch_stop(struct running_launch *launch, enum launch_state state, struct thread_place place)
{
    launch->status.state = state;
    launch->status.place = place;
    if (launch->last_warp)
        warp_break_off(launch->last_warp);
    _longjmp(launch->stop, 1);
}

static struct allocation *allocation_from(const struct running_launch *launch, const struct origin *origin)
{
    const struct ptx_variable *variable = origin->variable;
    if (variable->space != PTX_PARAM)
        return executor_allocation_of(launch->executor, variable);
    uint64_t pointer;
    memcpy(&pointer, (const char *)launch->config.parameters + variable->offset + origin->offset,
           sizeof pointer);
    struct device_memory *memory = launch->executor->config.memory;
    struct allocation *allocation = memory_find(memory, pointer);
    return allocation ? allocation : memory_nearest(memory, pointer);
}

static void list_written(struct running_launch *launch)
{
    const struct kernel *kernel = launch->config.kernel;
    struct map *seen = map_new(launch->arena);
    struct allocation **written = NULL;
    for (size_t i = 0; i < kernel->written_count; i++) {
        struct allocation *allocation = allocation_from(launch, &kernel->written[i]);
        if (!allocation || map_find_object(seen, allocation))
            continue;
        map_set_object(seen, allocation, allocation);
        *ARENA_PUSH(launch->arena, written, launch->info.written_count) = allocation;
    }
    launch->info.written = written;
}

static void describe(struct running_launch *launch)
{
    const struct kernel *kernel = launch->config.kernel;
    size_t count = kernel->shared_variable_count;
    struct shared_variable *variables = ARENA_ARRAY(launch->arena, struct shared_variable, count);
    for (size_t i = 0; i < count; i++) {
        variables[i] = kernel->shared_variables[i];
        if (variables[i].is_dynamic)
            variables[i].size = launch->config.dynamic_shared_bytes;
    }
    launch->info = (struct watch_launch_info){
        .config = &launch->config,
        .kernel = kernel->function->name,
        .shared_bytes = launch->shared_bytes,
        .shared_variables = variables,
        .shared_variable_count = count,
        .writes_known = kernel->writes_known,
        .is_child = launch->family != NULL,
        .has_ordering = kernel->has_ordering,
    };
}

// cooperative_groups finds the counter of its grid barrier through %envreg1 and %envreg2.
static bool make_workspace(struct running_launch *launch)
{
    const struct executor_config *config = &launch->executor->config;
    launch->workspace = memory_allocate(config->memory, ALLOCATION_VARIABLE, WORKSPACE_BYTES);
    if (!launch->workspace)
        return false;
    launch->workspace->name = "grid_barrier";
    if (config->watch)
        watch_allocated(config->watch, launch->workspace, true);
    return true;
}

struct running_launch *grid_start(struct executor *executor, const struct launch_config *config,
                                  struct family *family)
{
    struct kernel *kernel = config->kernel;
    kernel_prepare(kernel);
    routine_decode(kernel, kernel->routines[0]);

    struct arena *arena = arena_new();
    struct running_launch *launch = ARENA_NEW(arena, struct running_launch);
    launch->arena = arena;
    launch->executor = executor;
    launch->family = family;
    launch->serial = ++executor->launches;
    launch->config = *config;
    launch->config.parameters =
        arena_bytes(arena, config->parameters, kernel->function->parameter_bytes).data;
    if (!config->resident_blocks)
        launch->config.resident_blocks = DEFAULT_RESIDENT_BLOCKS;
    uint64_t threads = (uint64_t)config->block[0] * config->block[1] * config->block[2];
    launch->warp_count = (uint32_t)(round_up(threads, WARP_LANES) / WARP_LANES);
    launch->blocks = sequence_new(executor->config.schedule, hash_mix(executor->config.seed, launch->serial),
                                  (uint64_t)config->grid[0] * config->grid[1] * config->grid[2]);
    launch->shared_bytes = kernel->dynamic_offset + config->dynamic_shared_bytes;
    describe(launch);
    list_written(launch);

    if (threads == 0 || threads > BLOCK_MAX_WARPS * WARP_LANES ||
        (config->cooperative && !make_workspace(launch))) {
        launch->status =
            (struct launch_status){.state = LAUNCH_FAULTED, .cuda_error = FAULT_OUT_OF_RESOURCES};
    } else if (executor->config.watch) {
        launch->watch = watch_launch_begin(executor->config.watch, &launch->info);
    }
    return launch;
}

bool launch_may_write(const struct running_launch *launch, const struct allocation *allocation)
{
    for (size_t i = 0; i < launch->info.written_count; i++)
        if (launch->info.written[i] == allocation)
            return true;
    return !launch->info.writes_known;
}

uint64_t launch_slice(const struct running_launch *launch)
{
    return launch->leftovers && launch->resident_count == 1 ? LONG_QUANTUM : SHORT_QUANTUM;
}

void launch_pause_soon(struct running_launch *launch)
{
    if (launch->leftovers && launch->pause_at > launch->work + SHORT_QUANTUM)
        launch->pause_at = launch->work + SHORT_QUANTUM;
}

static bool can_admit(const struct running_launch *launch)
{
    if (launch->blocks.started == launch->blocks.count)
        return false;
    if (launch->config.cooperative || launch->resident_count == 0)
        return true;
    return launch->resident_count < launch->config.resident_blocks &&
           launch->executor->thread_bytes < THREAD_BYTES_LIMIT / 4;
}

// Doubling keeps a barrier across n blocks from costing n rounds.
static void admit(struct running_launch *launch)
{
    bool crowded = launch->resident_count > launch->config.resident_blocks / 4;
    if ((launch->round.spun || crowded) && !launch->config.cooperative)
        sequence_put_in_order(&launch->blocks);
    for (size_t more = launch->resident_count ? launch->resident_count : 1; more && can_admit(launch);
         more--) {
        struct block *block = block_new(launch);
        *ARENA_PUSH(launch->arena, launch->resident, launch->resident_count) = block;
        block_begin(launch, block, sequence_next(&launch->blocks));
    }
    launch->idle_rounds = launch->quiet_rounds = 0;
}

static void next_slice(struct running_launch *launch)
{
    launch->round.slice_end = launch->counts.warp_instructions + BLOCK_SLICE;
}

// Whether threads could share what is left, to judge by the block that has just ended. The answer changes
// what blocks find, so it must not depend on there being any threads, or on the watchers.
static bool proves_large(const struct running_launch *launch)
{
    uint64_t left = launch->blocks.count - launch->blocks.started;
    return launch->info.writes_known && !launch->config.cooperative && !launch->family &&
           (double)left * (double)(launch->work - launch->work_at_block) >= LARGE_LAUNCH;
}

// The next block takes over the place, which is given up only when none is left.
static void finish_block(struct running_launch *launch, struct block *block)
{
    size_t cursor = launch->round.cursor;
    launch->round.finished_block = true;
    launch->status.blocks_done++;
    launch->slices_since_block = launch->samples_left = 0;
    block_end(launch, block);
    if (launch->resident_count == 1 && launch->leftovers)
        waves_run(launch);
    else if (launch->resident_count == 1 && proves_large(launch))
        launch->leftovers = leftovers_keep(launch, block);
    launch->work_at_block = launch->work;
    if (launch->blocks.started < launch->blocks.count) {
        block_begin(launch, block, sequence_next(&launch->blocks));
        return;
    }
    block_free(launch, block);
    launch->resident_count--;
    memmove(&launch->resident[cursor], &launch->resident[cursor + 1],
            (launch->resident_count - cursor) * sizeof *launch->resident);
}

static void note_long_slice(struct running_launch *launch)
{
    uint64_t slices = ++launch->slices_since_block;
    launch->round.worked = true;
    if (!launch->status.never_ends && (!(slices & (slices - 1)) || slices % MOST_SLICES_UNSAMPLED == 0))
        launch->samples_left = ENDLESS_SAMPLES;
}

// False when it paused for the caller, with the round unfinished.
static bool run_round(struct running_launch *launch)
{
    struct round *round = &launch->round;
    while (round->cursor < launch->resident_count) {
        struct block *block = launch->resident[round->cursor];
        enum block_outcome outcome = block_run(launch, block);
        if (outcome == BLOCK_PAUSED && launch->counts.warp_instructions < round->slice_end)
            return false;
        if (outcome == BLOCK_DONE)
            finish_block(launch, block);
        else
            round->cursor++;
        if (outcome == BLOCK_PAUSED)
            note_long_slice(launch);
        round->spun |= outcome == BLOCK_SPUN;
        next_slice(launch);
    }
    return true;
}

static void begin_round(struct running_launch *launch)
{
    launch->round = (struct round){.writes = launch->writes};
    next_slice(launch);
}

// Every block only spun, and changed nothing that another could see.
static bool round_was_quiet(const struct running_launch *launch)
{
    return !launch->round.finished_block && !launch->round.worked && launch->round.writes == launch->writes;
}

static uint64_t hash_blocks(const struct running_launch *launch)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < launch->resident_count; i++)
        hash = hash_mix(hash, block_hash(launch, launch->resident[i]));
    return hash;
}

// A loop may only seem to spin, and give up after some count. But if the threads come back to the very same
// state with memory unchanged, they will do so for ever.
static bool is_stalled(struct running_launch *launch)
{
    uint64_t before = hash_blocks(launch), pause_at = launch->pause_at;
    bool quiet = true, repeated = false;
    for (unsigned rounds = 0; quiet && !repeated && rounds < LONGEST_STALL_CYCLE; rounds++) {
        begin_round(launch);
        launch->pause_at = launch->work + STALL_PROBE_WORK;
        quiet = run_round(launch) && round_was_quiet(launch);
        repeated = quiet && hash_blocks(launch) == before;
    }
    launch->pause_at = pause_at;
    return repeated;
}

static bool is_time_to_probe(uint64_t quiet_rounds)
{
    while (quiet_rounds > FIRST_STALL_PROBE && quiet_rounds % FIRST_STALL_PROBE == 0)
        quiet_rounds /= FIRST_STALL_PROBE;
    return quiet_rounds == FIRST_STALL_PROBE;
}

static void end_round(struct running_launch *launch)
{
    const struct round *round = &launch->round;
    launch->quiet_rounds = round_was_quiet(launch) ? launch->quiet_rounds + 1 : 0;
    launch->idle_rounds = round->finished_block ? 0 : launch->idle_rounds + 1;
    bool waits = round->writes == launch->writes || launch->idle_rounds >= IDLE_ROUNDS;
    if (!round->finished_block && waits && can_admit(launch)) {
        admit(launch);
    } else if (launch->resident_count == 0) {
        launch->status.state = LAUNCH_DONE;
    } else if (is_time_to_probe(launch->quiet_rounds) && is_stalled(launch)) {
        launch->status.state = LAUNCH_STALLED;
        launch->quiet_rounds = FIRST_STALL_PROBE - 1;
    }
    begin_round(launch);
}

static bool is_over(const struct running_launch *launch)
{
    return launch->status.state != LAUNCH_RUNNING && launch->status.state != LAUNCH_STALLED;
}

void launch_wind_up(struct running_launch *launch)
{
    for (size_t i = 0; i < launch->resident_count; i++)
        block_free(launch, launch->resident[i]);
    launch->resident_count = 0;
    repeat_note_end(launch);
    if (launch->executor->thread_bytes > SPARE_BYTES_LIMIT)
        activation_free_spares(launch->config.kernel);
    if (launch->watch) {
        watch_launch_counts(launch->watch, &launch->counts);
        watch_launch_end(launch->watch, &launch->status);
        launch->watch = NULL;
    }
    if (launch->workspace) {
        const struct executor_config *config = &launch->executor->config;
        if (config->watch)
            watch_released(config->watch, launch->workspace);
        memory_release(config->memory, launch->workspace);
        launch->workspace = NULL;
    }
}

static void run_until_stopped(struct running_launch *launch)
{
    if (_setjmp(launch->stop))
        return;
    while (launch->status.state == LAUNCH_RUNNING && run_round(launch))
        end_round(launch);
}

enum launch_state grid_run(struct running_launch *launch, uint64_t quantum)
{
    if (is_over(launch))
        return launch->status.state;
    uint64_t done = launch->counts.warp_instructions;
    launch->status.state = LAUNCH_RUNNING;
    launch->clock_base = launch->executor->instructions - done;
    launch->pause_at = quantum < UINT64_MAX - launch->work ? launch->work + quantum : UINT64_MAX;
    run_until_stopped(launch);
    launch->executor->work += launch->work - launch->status.work;
    launch->status.work = launch->work;
    launch->status.instructions = launch->counts.warp_instructions;
    launch->executor->instructions += launch->status.instructions - done;
    if (is_over(launch))
        launch_wind_up(launch);
    return launch->status.state;
}

struct launch_status grid_status(const struct running_launch *launch)
{
    struct launch_status status = launch->status;
    status.block_count = launch->blocks.count;
    status.work_since_block = launch->work - launch->work_at_block;
    if (!is_over(launch) && status.never_ends)
        status.place = launch->endless_place;
    else if (!is_over(launch) && launch->resident_count)
        status.place = stuck_place(launch->last_warp ? launch->last_warp : launch->resident[0]->warps);
    return status;
}

void grid_give_up(struct running_launch *launch)
{
    if (is_over(launch))
        return;
    if (launch->resident_count)
        launch->status.place = stuck_report(launch, launch->resident[0]);
    launch->status.state = LAUNCH_DEADLOCKED;
    launch_wind_up(launch);
}

void grid_free(struct running_launch *launch)
{
    launch->status = grid_status(launch);
    launch_wind_up(launch);
    arena_free(launch->arena);
}

struct running_launch *launch_start(struct executor *executor, const struct launch_config *config)
{
    return grid_start(executor, config, NULL);
}

enum launch_state launch_run(struct running_launch *launch, uint64_t quantum)
{
    quantum = quantum ? quantum : 1;
    if (launch->family)
        family_run(launch, quantum);
    else
        grid_run(launch, quantum);
    return launch->family ? family_status(launch).state : launch->status.state;
}

struct launch_status launch_status(const struct running_launch *launch)
{
    return launch->family ? family_status(launch) : grid_status(launch);
}

void launch_give_up(struct running_launch *launch)
{
    if (launch->family)
        family_give_up(launch);
    else
        grid_give_up(launch);
}

void launch_free(struct running_launch *launch)
{
    if (launch && launch->family)
        family_free(launch);
    if (launch)
        grid_free(launch);
}
