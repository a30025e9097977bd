#include "device/watch/spread.h"

enum {
    PAGE_ELEMENTS = 4096,
    MOST_PAGES = 512, // in a launch. Threads that repeat each other's work do so from the start
};

struct block_spread {
    uint64_t by_warp[WARP_LANES]; // by each of its lanes
    uint64_t by_thread[WARP_LANES][WARP_LANES];
    uint32_t uneven_warps; // those with something in `by_thread`
};

struct element_page {
    uint64_t key[2]; // its number, and the size of its elements
    struct {
        uint32_t writer, writers; // the last, plus 1, and how many
    } elements[PAGE_ELEMENTS];
};

struct launch_spread {
    struct arena *arena;
    struct spread spread;
    struct map *pages;
    size_t page_count;
    uint64_t key[2];
    struct element_page *page; // for that key, or NULL
};

static struct launch_spread *spread_of(struct watch_launch *launch)
{
    if (!launch->spread) {
        struct arena *arena = arena_new();
        launch->spread = ARENA_NEW(arena, struct launch_spread);
        *launch->spread = (struct launch_spread){.arena = arena, .pages = map_new(arena)};
    }
    return launch->spread;
}

static void turn_to_page(struct launch_spread *spread, uint64_t number, uint32_t size)
{
    spread->key[0] = number;
    spread->key[1] = size;
    spread->page = map_find(spread->pages, (struct bytes){(const char *)spread->key, sizeof spread->key});
    if (spread->page || spread->page_count == MOST_PAGES)
        return;
    spread->page_count++;
    spread->page = ARENA_NEW(spread->arena, struct element_page);
    memcpy(spread->page->key, spread->key, sizeof spread->key);
    *map_slot(spread->pages, (struct bytes){(const char *)spread->page->key, sizeof spread->key}) =
        spread->page;
}

static void count_writers(struct watch_block *block, const struct access *access)
{
    struct launch_spread *spread = spread_of(block->launch);
    uint32_t first_writer = (block->number * WARP_LANES + access->warp) * WARP_LANES + 1;
    unsigned shift = (unsigned)__builtin_ctz(access->size);
    EACH_LANE_IN(lane, access->mask)
    {
        uint64_t element = (access->allocation->base + access_offset(access, lane)) >> shift;
        if (spread->key[0] != element / PAGE_ELEMENTS || spread->key[1] != access->size)
            turn_to_page(spread, element / PAGE_ELEMENTS, access->size);
        if (!spread->page)
            return;
        size_t at = element % PAGE_ELEMENTS;
        spread->page->elements[at].writers += spread->page->elements[at].writer != first_writer + lane;
        spread->page->elements[at].writer = first_writer + lane;
        spread->spread.writers = MAX(spread->spread.writers, spread->page->elements[at].writers);
    }
}

void spread_access(struct watch_block *block, const struct access *access)
{
    if (!block->spread)
        block->spread = ARENA_NEW(spread_of(block->launch)->arena, struct block_spread);
    uint32_t elements = MAX(access->elements, 1);
    if (access->mask == ALL_LANES) {
        block->spread->by_warp[access->warp] += elements;
    } else {
        block->spread->uneven_warps |= 1u << access->warp;
        EACH_LANE_IN(lane, access->mask)
        block->spread->by_thread[access->warp][lane] += elements;
    }
    if (access->kind == ACCESS_STORE && access->allocation)
        count_writers(block, access);
}

void spread_end_block(struct watch_block *block)
{
    struct block_spread *counts = block->spread;
    if (!counts)
        return;
    struct spread *spread = &block->launch->spread->spread;
    uint64_t accesses = 0;
    for (unsigned warp = 0; warp < WARP_LANES; warp++) {
        uint64_t most = 0;
        for (unsigned lane = 0; lanes_have(counts->uneven_warps, warp) && lane < WARP_LANES; lane++) {
            accesses += counts->by_thread[warp][lane];
            most = MAX(most, counts->by_thread[warp][lane]);
            counts->by_thread[warp][lane] = 0;
        }
        accesses += counts->by_warp[warp] * WARP_LANES;
        spread->by_thread = MAX(spread->by_thread, counts->by_warp[warp] + most);
        counts->by_warp[warp] = 0;
    }
    counts->uneven_warps = 0;
    spread->accesses += accesses;
    spread->by_block = MAX(spread->by_block, accesses);
}

void spread_end_launch(struct watch_launch *launch, struct spread *total)
{
    if (!launch->spread)
        return;
    const struct spread *spread = &launch->spread->spread;
    total->accesses += spread->accesses;
    total->by_thread += spread->by_thread;
    total->by_block += spread->by_block;
    total->writers = MAX(total->writers, spread->writers);
    arena_free(launch->spread->arena);
    launch->spread = NULL;
}
