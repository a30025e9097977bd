// Tiled kernels fill shared memory, pass a barrier, and then only read until the next. Such reads race with
// nothing, so they are only listed, and the barrier drops the list. If a store or a lesser synchronisation
// comes first after all, the list is played into the history.
#include "device/watch/race.h"

enum {
    // Kernels that mix loads and stores between two barriers mostly do so again.
    EAGER_BARRIERS = 64
};

void defer_restart(struct watch_block *block)
{
    block->defers = block->eager_barriers == 0 && block->shared.cells.width != 0;
    block->eager_barriers -= block->eager_barriers > 0;
    if (block->defers && !block->deferred)
        block->deferred = watch_allocate(MOST_DEFERRED, sizeof *block->deferred);
    block->gate.next = block->gate.end = block->deferred;
    // The gate asks no questions, so it opens only when no load can be undefined or need counting.
    if (block->defers && block->shared.defined.missing == 0 && !block->watch->config.metrics)
        block->gate.end += MOST_DEFERRED;
}

static uint32_t *offsets_at(const struct watch_block *block, const struct deferred_load *load)
{
    return (uint32_t *)block->deferred_offsets.data + (load - block->deferred) * WARP_LANES;
}

uint32_t *defer_next_offsets(struct watch_block *block)
{
    struct buffer *rows = &block->deferred_offsets;
    size_t size = (size_t)(block->gate.next + 1 - block->deferred) * WARP_LANES * sizeof(uint32_t);
    if (rows->size < size) {
        buffer_reserve(rows, size - rows->size);
        buffer_resize(rows, size);
    }
    return offsets_at(block, block->gate.next);
}

void defer_catch_up(struct watch_block *block)
{
    const struct deferred_load *end = block->gate.next;
    block->defers = false;
    block->gate.next = block->gate.end = block->deferred;
    if (end != block->deferred)
        block->eager_barriers = EAGER_BARRIERS;
    for (const struct deferred_load *load = block->deferred; load < end; load++) {
        uint64_t offsets[WARP_LANES];
        struct access access = {.kind = ACCESS_LOAD,
                                .offsets = offsets,
                                .site = load->site,
                                .warp = load->warp,
                                .mask = load->mask,
                                .size = load->size,
                                .shapes = {load->shapes[0], load->shapes[1]},
                                .first = {(uint64_t)load->first[0], (uint64_t)load->first[1]}};
        for (size_t lane = 0; access_has_offsets(&access) && lane < WARP_LANES; lane++)
            offsets[lane] = offsets_at(block, load)[lane];
        SIMD_PICK(block->watch->level, watch_record_shared_load)(block, &access);
    }
}
