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

uint32_t *defer_next_offsets(struct watch_block *block)
{
    struct buffer *rows = &block->deferred_offsets;
    size_t index = (size_t)(block->gate.next - block->deferred),
           size = (index + 1) * WARP_LANES * sizeof(uint32_t);
    if (rows->size < size) {
        buffer_reserve(rows, size - rows->size);
        buffer_resize(rows, size);
    }
    return (uint32_t *)rows->data + index * WARP_LANES;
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
        bool is_scattered = load->shapes[0] == SHAPE_SCATTERED || load->shapes[1] == SHAPE_SCATTERED;
        for (size_t lane = 0; is_scattered && lane < WARP_LANES; lane++)
            offsets[lane] = ((const uint32_t *)
                                 block->deferred_offsets.data)[(load - block->deferred) * WARP_LANES + lane];
        struct access access = {.kind = ACCESS_LOAD,
                                .offsets = offsets,
                                .site = load->site,
                                .warp = load->warp,
                                .mask = load->mask,
                                .size = load->size,
                                .shapes = {load->shapes[0], load->shapes[1]},
                                .first = {(uint64_t)load->first[0], (uint64_t)load->first[1]}};
        SIMD_PICK(block->watch->level, watch_record_shared_load)(block, &access);
    }
}
