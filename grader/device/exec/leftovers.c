// What a block finds where it has written nothing: in shared memory, local memory and registers.
//
// As on a GPU, that is what another block left. In a large launch it is always the same other block, so that
// no block depends on the one before it.
#include "device/exec/warp.h"

enum {
    LARGEST_LOCAL_STRIDE = 4096
};

struct leftovers {
    const char *shared;
    struct warp_leftovers {
        const char *local, *frame; // NULL where there is nothing to find
        uint32_t local_stride;
    } warps[];
};

struct leftovers *leftovers_keep(struct running_launch *launch, const struct block *block)
{
    for (uint32_t i = 0; i < launch->warp_count; i++)
        if (block->warps[i].local_stride > LARGEST_LOCAL_STRIDE)
            return NULL;
    struct arena *arena = launch->arena;
    const struct routine *routine = launch->config.kernel->routines[0];
    struct leftovers *leftovers =
        arena_alloc(arena, sizeof *leftovers + launch->warp_count * sizeof *leftovers->warps);
    leftovers->shared = arena_bytes(arena, block->shared, block_shared_reach(launch)).data;
    for (uint32_t i = 0; i < launch->warp_count; i++) {
        const struct warp *warp = &block->warps[i];
        struct warp_leftovers *kept = &leftovers->warps[i];
        kept->local_stride = warp->local_stride;
        if (warp->local_stride)
            kept->local = arena_bytes(arena, warp->local, (size_t)warp->local_stride * WARP_LANES).data;
        if (routine->reads_leftovers)
            kept->frame = arena_bytes(arena, warp->root->frame, routine->frame_bytes).data;
    }
    return leftovers;
}

void leftovers_restore(const struct running_launch *launch, struct block *block)
{
    const struct leftovers *leftovers = launch->leftovers;
    memcpy(block->shared, leftovers->shared, block_shared_reach(launch));
    for (uint32_t i = 0; i < launch->warp_count; i++) {
        struct warp *warp = &block->warps[i];
        const struct warp_leftovers *kept = &leftovers->warps[i];
        if (warp->local_stride != kept->local_stride)
            warp_replace_local(warp, kept->local_stride);
        if (kept->local)
            memcpy(warp->local, kept->local, (size_t)kept->local_stride * WARP_LANES);
        if (kept->frame)
            memcpy(warp->root->frame, kept->frame, warp->root->routine->frame_bytes);
    }
}
