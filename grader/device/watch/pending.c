#include "device/watch/pending.h"

#include "device/watch/undefined.h"

#include <stdlib.h>

enum {
    MOST_COPIES = 2048 // for each warp; any more count as done at once
};

struct copy {
    uint32_t offset, group;
    uint16_t size, lane;
};

struct pending_copies {
    struct warp_copies {
        struct copy *copies;
        size_t count;
        uint32_t groups[WARP_LANES]; // that each lane has committed
    } warps[MARK_WARPS];
};

void pending_begin_block(struct watch_block *block)
{
    for (size_t i = 0; block->pending && i < MARK_WARPS; i++)
        block->pending->warps[i].count = 0;
}

void pending_free(struct pending_copies *pending)
{
    for (size_t i = 0; pending && i < MARK_WARPS; i++)
        free(pending->warps[i].copies);
    free(pending);
}

bool pending_covers(const struct watch_block *block, uint64_t offset)
{
    for (size_t i = 0; block->pending && i < MARK_WARPS; i++) {
        const struct warp_copies *warp = &block->pending->warps[i];
        for (size_t k = 0; k < warp->count; k++)
            if (offset - warp->copies[k].offset < warp->copies[k].size)
                return true;
    }
    return false;
}

void watch_copy_begun(struct watch_block *block, uint32_t warp, unsigned lane, uint32_t offset, uint32_t size)
{
    if (!block->watch->config.findings || (uint64_t)offset + size > block->shared.cells.size)
        return;
    if (!block->pending)
        block->pending = watch_allocate(1, sizeof *block->pending);
    struct warp_copies *own = &block->pending->warps[warp];
    if (!own->copies)
        own->copies = watch_allocate(MOST_COPIES, sizeof *own->copies);
    if (own->count == MOST_COPIES)
        return;
    own->copies[own->count++] = (struct copy){offset, own->groups[lane], (uint16_t)size, (uint16_t)lane};
    undefined_set_shared(block, offset, size, false);
}

void watch_copies_committed(struct watch_block *block, uint32_t warp, lane_mask mask)
{
    EACH_LANE_IN(lane, block->pending ? mask : 0)
    block->pending->warps[warp].groups[lane]++;
}

void watch_copies_awaited(struct watch_block *block, uint32_t warp, lane_mask mask, uint32_t least_age)
{
    if (!block->pending)
        return;
    struct warp_copies *own = &block->pending->warps[warp];
    size_t kept = 0;
    for (size_t i = 0; i < own->count; i++) {
        struct copy copy = own->copies[i];
        if (lanes_have(mask, copy.lane) && own->groups[copy.lane] - copy.group >= least_age)
            undefined_set_shared(block, copy.offset, copy.size, true);
        else
            own->copies[kept++] = copy;
    }
    own->count = kept;
}
