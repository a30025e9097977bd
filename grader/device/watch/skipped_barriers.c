// Lanes that go round a barrier for which the rest of their warp waits.
//
// Threads that return early take no part in later barriers, and `if (i >= n) return;` is everywhere. So
// skipping counts only where the two paths of a branch join again, and the threads have more to do from
// there. The joins are marked. A barrier that opens without some lanes then asks whether they passed one
// alone.
#include "device/watch/code.h"
#include "device/watch/suspects.h"
#include "device/watch/words.h"

enum {
    MOST_BLOCKS = 1024 // in a function that is looked at
};

struct block_set {
    uint64_t words[MOST_BLOCKS / 64];
};

static bool set_has(const struct block_set *set, uint32_t block)
{
    return set->words[block / 64] >> block % 64 & 1;
}

static void set_add(struct block_set *set, uint32_t block)
{
    set->words[block / 64] |= UINT64_C(1) << block % 64;
}

static unsigned set_size(const struct block_set *set)
{
    unsigned size = 0;
    for (size_t i = 0; i < COUNT_OF(set->words); i++)
        size += (unsigned)__builtin_popcountll(set->words[i]);
    return size;
}

// For each block, those that every path from it goes through, itself among them.
static struct block_set *find_unavoidable(const struct code *code)
{
    const struct block_layout *layout = &code->layout;
    struct block_set *sets = ARENA_ARRAY(code->scratch, struct block_set, layout->block_count);
    memset(sets, 0xff, layout->block_count * sizeof *sets);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t number = layout->block_count; number-- > 0;) {
            const struct basic_block *block = &layout->blocks[number];
            struct block_set set =
                block->successor_count ? sets[block->successors[0]] : (struct block_set){0};
            for (uint32_t edge = 1; edge < block->successor_count; edge++)
                for (size_t i = 0; i < COUNT_OF(set.words); i++)
                    set.words[i] &= sets[block->successors[edge]].words[i];
            set_add(&set, number);
            changed |= memcmp(&set, &sets[number], sizeof set) != 0;
            sets[number] = set;
        }
    }
    return sets;
}

// The nearest of them, or NO_BLOCK.
static uint32_t join_after(const struct code *code, const struct block_set *unavoidable, uint32_t branch)
{
    unsigned size = set_size(&unavoidable[branch]);
    for (uint32_t block = 0; block < code->layout.block_count; block++)
        if (set_has(&unavoidable[branch], block) && set_size(&unavoidable[block]) + 1 == size)
            return block;
    return NO_BLOCK;
}

static void add_reachable(const struct code *code, uint32_t from, uint32_t short_of, struct block_set *set)
{
    const struct basic_block *block = &code->layout.blocks[from];
    for (const uint32_t *next = block->successors; next < block->successors + block->successor_count; next++)
        if (*next != short_of && !set_has(set, *next)) {
            set_add(set, *next);
            add_reachable(code, *next, short_of, set);
        }
}

static bool is_block_barrier(const struct ptx_instruction *instruction)
{
    return ptx_is(instruction, "bar barrier") && !ptx_has(instruction, "warp arrive");
}

static bool has_effect(const struct ptx_instruction *instruction)
{
    return ptx_is(instruction, "st atom red call");
}

// `site_regions` tells for each site the last region that held it, by its branch's number plus 1. A line of
// the region that comes again after the join is a copy that the compiler made, and so is one with no line.
static bool has_more_to_do(const struct code *code, uint32_t join, const uint32_t *site_regions,
                           uint32_t region)
{
    struct block_set after = {0};
    set_add(&after, join);
    add_reachable(code, join, NO_BLOCK, &after);
    for (uint32_t i = 0; i < code->body->instruction_count; i++)
        if (set_has(&after, code->layout.block_of[i]) && code->sites[i] &&
            site_regions[code->sites[i]] != region && has_effect(&code->body->instructions[i]))
            return true;
    return false;
}

static void add_barrier(struct code *code, uint32_t join, uint32_t site)
{
    struct code_mark *code_mark = code_mark_at(code, code->layout.blocks[join].first);
    for (size_t i = 0; i < code_mark->barrier_count; i++)
        if (code_mark->barriers[i] == site)
            return;
    *ARENA_PUSH(code->watch->arena, code_mark->barriers, code_mark->barrier_count) = site;
}

void skipped_barriers_mark(struct code *code)
{
    const struct ptx_body *body = code->body;
    uint32_t *barriers = NULL, last_site = 0;
    size_t barrier_count = 0;
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        last_site = MAX(last_site, code->sites[i]);
        if (code->sites[i] && is_block_barrier(&body->instructions[i]))
            *ARENA_PUSH(code->scratch, barriers, barrier_count) = i;
    }
    if (!barrier_count || code->layout.block_count > MOST_BLOCKS)
        return;
    const struct block_set *unavoidable = find_unavoidable(code);
    uint32_t *site_regions = ARENA_ARRAY(code->scratch, uint32_t, (size_t)last_site + 1);
    for (uint32_t branch = 0; branch < code->layout.block_count; branch++) {
        uint32_t join = code->layout.blocks[branch].successor_count > 1
                            ? join_after(code, unavoidable, branch)
                            : NO_BLOCK;
        if (join == NO_BLOCK)
            continue;
        struct block_set region = {0};
        add_reachable(code, branch, join, &region);
        size_t first = 0;
        while (first < barrier_count && !set_has(&region, code->layout.block_of[barriers[first]]))
            first++;
        if (first == barrier_count)
            continue;
        for (uint32_t i = 0; i < body->instruction_count; i++)
            if (set_has(&region, code->layout.block_of[i]))
                site_regions[code->sites[i]] = branch + 1;
        if (!has_more_to_do(code, join, site_regions, branch + 1))
            continue;
        for (size_t i = first; i < barrier_count; i++)
            if (set_has(&region, code->layout.block_of[barriers[i]]))
                add_barrier(code, join, code->sites[barriers[i]]);
    }
}

void skipped_barriers_note_join(struct watch_block *block, uint32_t warp, lane_mask mask,
                                const struct code_mark *join)
{
    size_t i = 0;
    while (i < block->join_count && (block->joins[i].join != join || block->joins[i].warp != warp))
        i++;
    if (i == COUNT_OF(block->joins))
        return;
    block->joins[i] = (struct passed_join){join, warp, mask};
    block->join_count += i == block->join_count;
}

static void report(struct watch_block *block, const struct barrier_arrival *arrival, lane_mask skipping)
{
    struct watch_launch *launch = block->launch;
    uint32_t waiter = arrival->warp * WARP_LANES + lanes_first(arrival->mask);
    struct log_entry entry = words_entry(block, FINDING_BARRIER_DIVERGENCE, arrival->site, waiter);
    if (!suspects_blame_barrier(launch, arrival->site) ||
        finding_log_repeat(block->watch->config.log, &entry))
        return;
    struct arena *arena = block->watch->arena;
    entry.message =
        words_sentence(arena, "%s waits at this barrier, while %s, in the same warp, skips it and goes on.",
                       words_thread(arena, &launch->operation, block->number, waiter),
                       words_thread(arena, &launch->operation, block->number,
                                    arrival->warp * WARP_LANES + lanes_first(skipping)));
    entry.remedy = REMEDY_FOR_BARRIER;
    finding_log_add(block->watch->config.log, &entry);
}

void skipped_barriers_check(struct watch_block *block, const struct barrier_arrival *arrivals, size_t count)
{
    for (const struct passed_join *passed = block->joins; passed < block->joins + block->join_count;
         passed++) {
        const struct barrier_arrival *waiting = NULL;
        lane_mask arrived = 0;
        for (const struct barrier_arrival *arrival = arrivals; arrival < arrivals + count; arrival++) {
            if (arrival->warp != passed->warp)
                continue;
            arrived |= arrival->mask;
            for (size_t i = 0; i < passed->join->barrier_count; i++)
                waiting = passed->join->barriers[i] == arrival->site ? arrival : waiting;
        }
        if (waiting && !(arrived & passed->mask)) {
            report(block, waiting, passed->mask);
            break;
        }
    }
    block->join_count = 0;
}
