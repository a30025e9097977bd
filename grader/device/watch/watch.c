#include "device/watch/buffers.h"
#include "device/watch/estimate/caches.h"
#include "device/watch/garbage.h"
#include "device/watch/metrics.h"
#include "device/watch/pending.h"
#include "device/watch/race.h"
#include "device/watch/suspects.h"
#include "device/watch/undefined.h"
#include "protocol/kernel_name.h"

#include <stdlib.h>

void *watch_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        error_out_of_memory();
    return memory;
}

// Accesses

// A buffer that the kernel never writes needs no record of its readers, unless another stream might write it.
static void judge(struct watch_block *block, const struct access *access, struct shadow *shadow)
{
    const struct watch_launch_info *info = &block->launch->info;
    bool read_only = access->allocation && info->writes_known && tracks_are_one(block->watch->tracks);
    for (size_t i = 0; read_only && i < info->written_count; i++)
        read_only = info->written[i] != access->allocation;
    shadow->judged_in = block->gate.operation;
    shadow->read_only_in = read_only ? block->gate.operation : 0;
    shadow->gate.quiet_in = shadow->defined.missing || shadow->has_padding || block->watch->config.metrics
                                ? 0
                                : shadow->read_only_in;
}

bool watch_check_load(struct watch_block *block, const struct access *access, struct taint *loaded)
{
    struct shadow *shadow = shadow_of(block, access);
    if (shadow->judged_in != block->gate.operation)
        judge(block, access, shadow);
    race_access(block, access, access->mask);
    return undefined_load(block, access, loaded);
}

void watch_check_store(struct watch_block *block, const struct access *access)
{
    race_access(block, access, access->mask);
    undefined_store(block, access);
}

static bool measure_load(struct watch_block *block, const struct access *access, struct taint *loaded)
{
    struct watch *watch = block->watch;
    metrics_access(block, access);
    return watch->config.findings && SIMD_PICK(watch->level, watch_quick_load)(block, access, loaded);
}

static void measure_store(struct watch_block *block, const struct access *access)
{
    struct watch *watch = block->watch;
    metrics_access(block, access);
    if (watch->config.findings)
        SIMD_PICK(watch->level, watch_quick_store)(block, access);
}

bool watch_load(struct watch_block *block, const struct access *access, struct taint *loaded)
{
    return block->watch->load(block, access, loaded);
}

void watch_store(struct watch_block *block, const struct access *access)
{
    block->watch->store(block, access);
}

bool watch_atomic(struct watch_block *block, const struct access *access, struct taint *loaded)
{
    if (block->watch->config.metrics)
        metrics_access(block, access);
    if (!block->watch->config.findings)
        return false;
    if (shadow_of(block, access)->has_padding)
        buffers_check_padding(block, access);
    race_access(block, access, access->mask);
    return undefined_atomic(block, access, loaded);
}

// The watch

bool watch_measures(const struct watch *watch)
{
    return watch->config.metrics;
}

struct watch *watch_new(const struct watch_config *config)
{
    if (!config->findings && !config->metrics)
        return NULL;
    struct arena *arena = arena_new();
    struct watch *watch = ARENA_NEW(arena, struct watch);
    watch->arena = arena;
    watch->config = *config;
    watch->level = simd_best_level();
    watch->load = config->metrics ? measure_load : SIMD_PICK(watch->level, watch_quick_load);
    watch->store = config->metrics ? measure_store : SIMD_PICK(watch->level, watch_quick_store);
    history_init(&watch->global, config->memory_budget ? config->memory_budget : UINT64_MAX);
    watch->tracks = tracks_new(arena);
    watch->suspects = suspects_new(arena, config->log);
    watch->trace = trace_new(config->trace, config->log);
    watch->code = map_new(arena);
    watch->origins = garbage_origins_new(arena);
    return watch;
}

void watch_finish(struct watch *watch)
{
    if (!watch)
        return;
    garbage_finish(watch);
    suspects_log(watch->suspects, LOG_AT_RUN_END);
    finding_log_flush(watch->config.log);
    for (size_t i = 0; watch->config.metrics && i < watch->kernel_count; i++)
        metrics_send(watch->kernels[i], watch->config.log);
    if (watch->trace)
        finding_log_send(watch->config.log, FRAME_TRACE, trace_to_json(watch->trace));
}

static void shadow_destroy(struct shadow *shadow, struct history *history)
{
    definedness_destroy(&shadow->defined);
    cells_destroy(&shadow->cells, history);
}

void watch_free(struct watch *watch)
{
    if (!watch)
        return;
    for (struct cells *cells = watch->global.members, *next; cells; cells = next) {
        struct shadow *shadow = shadow_with_cells(cells);
        next = cells->next;
        shadow_destroy(shadow, &watch->global);
        free(shadow);
    }
    caches_free(watch->caches);
    history_destroy(&watch->global);
    trace_free(watch->trace);
    free(watch->flags);
    free(watch->polled_flags);
    arena_free(watch->arena);
}

// Launches and blocks

static struct watched_kernel *kernel_named(struct watch *watch, const char *name)
{
    for (size_t i = 0; i < watch->kernel_count; i++)
        if (strcmp(watch->kernels[i]->name, name) == 0)
            return watch->kernels[i];
    struct watched_kernel *kernel = ARENA_NEW(watch->arena, struct watched_kernel);
    kernel->name = arena_strdup(watch->arena, name);
    kernel->counters = watch->config.metrics ? metrics_new(watch->arena) : NULL;
    return *ARENA_PUSH(watch->arena, watch->kernels, watch->kernel_count) = kernel;
}

static void note_writer(struct watch *watch, struct shadow *shadow, const struct operation *launch)
{
    if (!shadow)
        return;
    shadow->is_rewritten = shadow->writer != 0;
    shadow->writer = launch->serial;
    // What goes into managed or pinned memory is as good as copied back.
    if (shadow->defined.host_writes)
        garbage_note_copy_back(watch, 0);
}

uint64_t watch_remarks(const struct watch *watch)
{
    return finding_log_offers(watch->config.log) + suspects_offers(watch->suspects) + garbage_reads(watch);
}

struct watch_launch *watch_launch_begin(struct watch *watch, const struct watch_launch_info *info)
{
    struct launch_facts facts = watch->config.describe_launch(watch->config.context, info->config->tag);
    struct watch_launch *launch = watch_allocate(1, sizeof *launch);
    launch->watch = watch;
    launch->info = *info;
    launch->facts = facts;
    struct arena *scratch = arena_new();
    launch->kernel = kernel_named(
        watch, facts.kernel && !info->is_child ? facts.kernel : kernel_name_of(scratch, info->kernel));
    arena_free(scratch);

    struct operation *operation = &launch->operation;
    *operation = (struct operation){.stream = info->config->stream,
                                    .position = history_position(&watch->global),
                                    .kernel = launch->kernel->name,
                                    .call = facts.call,
                                    .number = facts.number,
                                    .from_library = starts_with(launch->kernel->name, "cub::") ||
                                                    starts_with(launch->kernel->name, "thrust::")};
    memcpy(operation->grid, info->config->grid, sizeof operation->grid);
    memcpy(operation->block, info->config->block, sizeof operation->block);
    tracks_begin(watch->tracks, operation, &launch->view);
    launch->settled = tracks_settled(watch->tracks, &launch->view);
    launch->remarks_before = watch_remarks(watch);
    launch->has_one_track = tracks_are_one(watch->tracks);
    if (launch->has_one_track)
        history_forget(&watch->global);
    watch->running = NULL;
    launch->trace = trace_launch_begin(watch->trace, &launch->info, facts.number - 1);
    if (watch->config.metrics)
        metrics_begin_launch(launch);
    order_begin_launch(watch);
    undefined_begin_launch(watch);
    for (size_t i = 0; i < info->written_count; i++)
        note_writer(watch, info->written[i]->shadow, operation);
    return launch;
}

// The marks that the earlier launch left become this one's, for other streams to race with.
bool watch_repeat_launch(struct watch_launch *launch)
{
    struct watch *watch = launch->watch;
    struct history *history = &watch->global;
    struct operation *operation = &launch->operation;
    if (watch->config.metrics || !watch->latest_launch.serial ||
        watch->latest_launch.serial + 1 != operation->serial ||
        watch->latest_launch.had_one_track != launch->has_one_track)
        return false;
    operation->position = tracks_find(watch->tracks, operation->serial)->position =
        watch->latest_launch.position;
    history_reassign(history, operation->position, operation->serial);
    return true;
}

void watch_launch_counts(struct watch_launch *launch, const struct launch_counts *counts)
{
    if (launch->watch->config.metrics)
        metrics_totals(launch->kernel, counts);
}

void watch_free_blocks(struct watch_launch *launch)
{
    for (struct watch_block *block = launch->spare_blocks, *next; block; block = next) {
        next = block->next_spare;
        shadow_destroy(&block->shared, &block->shared_history);
        history_destroy(&block->shared_history);
        order_destroy_block(&block->order);
        pending_free(block->pending);
        free(block->deferred);
        buffer_free(&block->deferred_offsets);
        free(block);
    }
}

void watch_launch_end(struct watch_launch *launch, const struct launch_status *status)
{
    (void)status;
    struct watch *watch = launch->watch;
    if (watch->config.metrics)
        metrics_end_launch(launch);
    trace_launch_end(launch->trace);
    buffers_report_padding(launch);
    race_report_repeated_store(launch);
    suspects_log(watch->suspects, LOG_AT_LAUNCH_END);
    finding_log_flush(watch->config.log);
    tracks_end(watch->tracks, &launch->operation);
    bool was_quiet =
        watch_remarks(watch) == launch->remarks_before && !launch->padding.allocation && !launch->releases;
    watch->latest_launch.serial = was_quiet ? launch->operation.serial : 0;
    watch->latest_launch.position = launch->operation.position;
    watch->latest_launch.had_one_track = launch->has_one_track;
    watch_free_blocks(launch);
    order_free_releases(launch->releases);
    free(launch);
}

// The marks that an earlier block left in shared memory are too old to matter, so they need no clearing.
struct watch_block *watch_block_begin(struct watch_launch *launch, uint64_t number)
{
    struct watch_block *block = launch->spare_blocks;
    if (block) {
        launch->spare_blocks = block->next_spare;
    } else {
        block = watch_allocate(1, sizeof *block);
        block->watch = launch->watch;
        block->launch = launch;
        block->gate.operation = block->shared.judged_in = launch->operation.serial;
        block->has_ordering = launch->info.has_ordering;
        history_init(&block->shared_history, UINT64_MAX);
        block->shared_history.keeps_planes = true;
        cells_init(&block->shared.cells, &block->shared_history, launch->info.shared_bytes);
    }
    block->number = (uint32_t)number;
    if (launch->watch->config.metrics)
        metrics_begin_block(block);
    undefined_begin_block(block);
    pending_begin_block(block);
    block->defers = false;
    block->eager_barriers = block->join_count = 0;
    block->trace = trace_block_begin(launch->trace, number);
    order_begin_block(block);
    defer_restart(block);
    return block;
}

void watch_block_end(struct watch_block *block)
{
    struct watch *watch = block->watch;
    suspects_log(watch->suspects, LOG_AT_BARRIER);
    if (watch->config.metrics)
        metrics_end_block(block);
    trace_block_end(block->trace);
    if (watch->running == block)
        watch->running = NULL;
    block->next_spare = block->launch->spare_blocks;
    block->launch->spare_blocks = block;
}

// The server's events

static bool seeks_findings(const struct watch *watch)
{
    return watch && watch->config.findings;
}

void watch_allocated(struct watch *watch, struct allocation *allocation, bool defined)
{
    if (!seeks_findings(watch))
        return;
    // cudaDeviceReset gives variables their first values in place.
    watch_released(watch, allocation);
    struct shadow *shadow = allocation->shadow = watch_allocate(1, sizeof *shadow);
    cells_init(&shadow->cells, &watch->global, allocation->size);
    shadow->defined.host_writes =
        allocation->kind == ALLOCATION_MANAGED || allocation->kind == ALLOCATION_PINNED;
    trace_overwritten(watch->trace, allocation, 0, allocation->size);
    shadow->allocation = allocation;
    shadow->has_padding = allocation->pitch > allocation->row_bytes;
    bool unset_managed = allocation->kind == ALLOCATION_MANAGED && allocation->own_pages &&
                         !allocation->name && watch->config.memory;
    watch->has_unset_managed |= unset_managed;
    shadow->defined.missing = (shadow->defined.host_writes ? unset_managed : !defined) ? allocation->size : 0;
}

void watch_released(struct watch *watch, struct allocation *allocation)
{
    if (!seeks_findings(watch) || !allocation->shadow)
        return;
    shadow_destroy(allocation->shadow, &watch->global);
    free(allocation->shadow);
    allocation->shadow = NULL;
}

// A range that the watchers do not shadow counts as the host's.
static struct watch_range shadowed(struct watch_range range, uint64_t size)
{
    const struct allocation *allocation = range.allocation;
    bool inside = allocation && allocation->shadow && range.offset <= allocation->size &&
                  size <= allocation->size - range.offset;
    return inside ? range : (struct watch_range){0};
}

// Pinned memory that no kernel has touched is only a copy's other end, and not worth its shadow.
static bool may_race(struct watch_range range)
{
    return range.allocation && (range.allocation->kind != ALLOCATION_PINNED ||
                                ((struct shadow *)range.allocation->shadow)->cells.width);
}

static void check_transfer(struct watch *watch, uint64_t stream, uint32_t call, struct watch_range to,
                           struct watch_range from, uint64_t size)
{
    struct operation operation = {
        .stream = stream, .call = call, .position = history_position(&watch->global)};
    struct stream_view view;
    tracks_begin(watch->tracks, &operation, &view);
    watch->running = NULL;
    if (may_race(from))
        race_transfer(watch, &operation, &view, from, size, false);
    if (may_race(to))
        race_transfer(watch, &operation, &view, to, size, true);
    tracks_end(watch->tracks, &operation);
    suspects_log(watch->suspects, LOG_AT_BARRIER);
}

void watch_copy(struct watch *watch, uint64_t stream, uint32_t call, struct watch_range to,
                struct watch_range from, uint64_t size)
{
    if (!seeks_findings(watch) || size == 0)
        return;
    to = shadowed(to, size);
    from = shadowed(from, size);
    if (!tracks_are_one(watch->tracks))
        check_transfer(watch, stream, call, to, from, size);
    if (from.allocation &&
        (!to.allocation || ((struct shadow *)to.allocation->shadow)->defined.host_writes)) {
        undefined_copy_back(watch, from, size);
        buffers_check_tail(watch, call, from, size);
    }
    if (to.allocation) {
        undefined_transfer(to, from, size);
        trace_overwritten(watch->trace, to.allocation, to.offset, size);
    }
}

void watch_memset(struct watch *watch, uint64_t stream, uint32_t call, struct watch_range to, uint64_t size)
{
    watch_copy(watch, stream, call, to, (struct watch_range){0}, size);
}

uint64_t watch_library_read(struct watch *watch, uint64_t stream, uint32_t call, struct watch_range from,
                            uint64_t size)
{
    if (!seeks_findings(watch) || size == 0 || !shadowed(from, size).allocation)
        return size;
    if (!tracks_are_one(watch->tracks))
        check_transfer(watch, stream, call, (struct watch_range){0}, from, size);
    return undefined_leading_bytes(from, size);
}

void watch_stream_created(struct watch *watch)
{
    if (seeks_findings(watch))
        tracks_branch(watch->tracks);
}

void watch_stream_order(struct watch *watch, uint64_t earlier, uint64_t later)
{
    if (seeks_findings(watch))
        tracks_order(watch->tracks, earlier, later);
}
