#include "device/exec/ops/sync.h"

#include <stdlib.h>

static void number_threads(struct warp *warp, const uint32_t extents[3])
{
    uint32_t first = warp->index * WARP_LANES, count = extents[0] * extents[1] * extents[2];
    uint32_t at[3] = {first % extents[0], first / extents[0] % extents[1], first / extents[0] / extents[1]};
    warp->threads = count - first >= WARP_LANES ? ALL_LANES : (UINT32_C(1) << (count - first)) - 1;
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        for (unsigned axis = 0; axis < 3; axis++)
            warp->thread_index[axis][lane] = at[axis];
        for (unsigned axis = 0; ++at[axis] == extents[axis] && axis < 2; axis++)
            at[axis] = 0;
    }
}

size_t block_shared_reach(const struct running_launch *launch)
{
    return SHARED_START + round_up(launch->shared_bytes, SHARED_GRANULE);
}

struct block *block_new(struct running_launch *launch)
{
    struct block *block = calloc(1, sizeof *block + launch->warp_count * sizeof *block->warps);
    unsigned char *shared = aligned_alloc(SHARED_GRANULE, block_shared_reach(launch));
    if (!block || !shared)
        error_out_of_memory();
    block->shared = memset(shared, 0, block_shared_reach(launch));
    for (uint32_t i = 0; i < launch->warp_count; i++) {
        struct warp *warp = &block->warps[i];
        warp->launch = launch;
        warp->block = block;
        warp->shared = shared + SHARED_START;
        warp->shared_bytes = launch->shared_bytes;
        warp->index = i;
        warp->bit = UINT32_C(1) << i;
        number_threads(warp, launch->config.block);
    }
    return block;
}

void block_begin(struct running_launch *launch, struct block *block, uint64_t number)
{
    const uint32_t *grid = launch->config.grid;
    uint64_t row = number / grid[0];
    block->number = number;
    block->index[0] = (uint32_t)(number % grid[0]);
    block->index[1] = (uint32_t)(row % grid[1]);
    block->index[2] = (uint32_t)(row / grid[1]);
    for (; block->busy_barriers; block->busy_barriers &= block->busy_barriers - 1) {
        struct barrier *barrier = &block->barriers[lanes_first(block->busy_barriers)];
        *barrier = (struct barrier){.arrivals = barrier->arrivals};
    }
    block->live = block->ready = block->turns = UINT32_MAX >> (BLOCK_MAX_WARPS - launch->warp_count);
    block->spun = false;
    block->watch = launch->watch ? watch_block_begin(launch->watch, number) : NULL;
    for (uint32_t i = 0; i < launch->warp_count; i++)
        warp_begin(&block->warps[i]);
    if (launch->leftovers)
        leftovers_restore(launch, block);
    // As on a GPU, the first block on each multiprocessor finds zeros, and a later one what another has left.
    if (launch->blocks.started <= launch->executor->config.multiprocessors)
        memset(block->shared, 0, block_shared_reach(launch));
}

enum block_outcome block_run(struct running_launch *launch, struct block *block)
{
    while (!launch_must_pause(launch)) {
        warps_take_turns(launch, block);
        if (block->turns)
            break;
        if (block->syncing)
            barrier_end_pass(block);
        if (!block->live)
            return BLOCK_DONE;
        if (!block->ready)
            launch_stop(launch, LAUNCH_DEADLOCKED, stuck_report(launch, block));
        block->turns = block->ready;
        if (block->spun) {
            block->spun = false;
            return BLOCK_SPUN;
        }
    }
    return BLOCK_PAUSED;
}

void block_end(struct running_launch *launch, struct block *block)
{
    if (block->watch)
        watch_block_end(block->watch);
    block->watch = NULL;
    launch->last_warp = NULL;
}

void block_free(struct running_launch *launch, struct block *block)
{
    block_end(launch, block);
    for (struct warp *warp = block->warps; warp < block->warps + launch->warp_count; warp++) {
        while (warp->group_count)
            warp_exit(warp);
        if (warp->root)
            activation_release(warp->root);
        warp_free_local(warp);
    }
    for (unsigned i = 0; i < BLOCK_BARRIERS; i++)
        free(block->barriers[i].arrivals);
    free(block->shared);
    free(block);
}

static uint64_t hash_group(const struct group *group)
{
    uint64_t hash = hash_mix(hash_mix((uintptr_t)group->op, group->mask), group->state);
    for (const struct activation *activation = group->activation; activation;
         activation = activation->caller) {
        hash = hash_mix(hash, (uintptr_t)activation->call);
        for (uint32_t at = 0; at < activation->routine->frame_bytes; at += sizeof(uint64_t)) {
            uint64_t word;
            memcpy(&word, activation->frame + at, sizeof word);
            hash = hash_mix(hash, word);
        }
    }
    return hash;
}

uint64_t block_hash(const struct running_launch *launch, const struct block *block)
{
    uint64_t hash = block->ready;
    for (const struct warp *warp = block->warps; warp < block->warps + launch->warp_count; warp++) {
        uint64_t groups = 0; // a sum, since their order means nothing
        for (uint32_t i = 0; i < warp->group_count; i++)
            groups += hash_group(&warp->groups[i]);
        hash = hash_mix(hash_mix(hash, groups), warp->carry);
    }
    return hash;
}
