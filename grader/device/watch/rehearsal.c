// The watchers of blocks that run ahead of their turn. They are the usual ones, with a log of their own that
// is only ever asked whether it is empty.
#include "device/watch/bits.h"
#include "device/watch/garbage.h"
#include "device/watch/suspects.h"

#include <stdlib.h>

static void drop_record(void *context, enum frame_kind kind, struct bytes payload)
{
    (void)context, (void)kind, (void)payload;
}

// What has been made so far of the shadow of shared memory decides which way an access is checked, and so
// which of several threads a later finding names.
static void make_alike(struct watch_block *block, const struct shadow *real)
{
    for (enum plane plane = 0; plane < PLANE_COUNT; plane++)
        if (real->cells.planes[plane])
            cells_prepare(&block->shared.cells, &block->shared_history, real->cells.width, plane);
    if (real->defined.map && !block->shared.defined.map)
        block->shared.defined.map = watch_allocate(bits_words(real->cells.size), sizeof *real->defined.map);
}

static bool are_alike(const struct shadow *a, const struct shadow *b)
{
    for (enum plane plane = 0; plane < PLANE_COUNT; plane++)
        if (!a->cells.planes[plane] != !b->cells.planes[plane])
            return false;
    return a->cells.width == b->cells.width && !a->defined.map == !b->defined.map;
}

struct watch_launch *watch_rehearsal_begin(const struct watch_launch *real)
{
    struct arena *arena = arena_new();
    struct watch_launch *launch = ARENA_NEW(arena, struct watch_launch);
    const struct watch *from = real->watch;
    struct watch *watch = ARENA_NEW(arena, struct watch);
    *watch = (struct watch){.load = from->load,
                            .store = from->store,
                            .config = from->config,
                            .level = from->level,
                            .arena = arena,
                            .tracks = from->tracks,
                            .code = from->code,
                            .origins = garbage_origins_new(arena)};
    watch->config.log = finding_log_new(finding_log_sites(from->config.log), true, drop_record, NULL);
    watch->suspects = suspects_new(arena, watch->config.log);
    *launch = (struct watch_launch){.watch = watch,
                                    .info = real->info,
                                    .facts = real->facts,
                                    .kernel = real->kernel,
                                    .operation = real->operation,
                                    .arrays_overlap = real->arrays_overlap};
    struct watch_block *block = watch_block_begin(launch, 0);
    make_alike(block, &real->spare_blocks->shared);
    watch_block_end(block);
    return launch;
}

bool watch_rehearsal_is_clean(const struct watch_launch *rehearsal, const struct watch_launch *real)
{
    return watch_remarks(rehearsal->watch) == 0 &&
           are_alike(&rehearsal->spare_blocks->shared, &real->spare_blocks->shared);
}

void watch_rehearsal_end(struct watch_launch *rehearsal)
{
    watch_free_blocks(rehearsal);
    finding_log_free(rehearsal->watch->config.log);
    arena_free(rehearsal->watch->arena);
}

bool watch_ignores_loads(const struct watch_launch *launch, const struct allocation *allocation)
{
    const struct shadow *shadow = allocation->shadow;
    return shadow && shadow->gate.quiet_in == launch->operation.serial;
}

bool watch_finds_defined(const struct access *access)
{
    const struct definedness *defined = &((const struct shadow *)access->allocation->shadow)->defined;
    EACH_LANE_IN(lane, defined->missing ? access->mask : 0)
    {
        uint64_t offset = access_offset(access, lane);
        if (!defined->map || !bits_all(defined->map, offset, offset + access->size))
            return false;
    }
    return true;
}

void watch_rehearsed_barrier(struct watch_block *block, uint32_t count)
{
    block->watch->time += count - 1;
    suspects_log(block->watch->suspects, LOG_AT_BARRIER);
    order_barrier(block, NULL, 0, true);
}
