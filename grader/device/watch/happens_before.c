#include "device/watch/happens_before.h"

#include "device/watch/bits.h"
#include "device/watch/state.h"

#include <stdlib.h>

enum {
    FLAG_SLOTS = 1 << 16,    // flags that share a slot order more than they should
    MOST_RELEASES = 1 << 20, // for each launch; past it, any acquire orders all that came before
    RELEASE_BUCKETS = 4096,
    LONGEST_SEARCH = 2048,
};

// Publishes what was done before each of these times.
struct release {
    uint64_t time;
    uint32_t warp;
    lane_mask lanes;
    struct {
        uint64_t by_lanes, by_warp, by_block;
    } before[REACH_COUNT];
};

// One block's, in order of time.
struct release_list {
    uint32_t block;
    struct release *items;
    size_t count;
    struct release_list *next;
};

struct releases {
    struct arena *arena;
    size_t count;
    struct release_list *buckets[RELEASE_BUCKETS];
};

static void learn(struct knowledge *into, struct knowledge more)
{
    into->acquired = MAX(into->acquired, more.acquired);
    into->sources |= more.sources;
    into->polled = MAX(into->polled, more.polled);
}

static size_t thread_room(const struct watch_block *block)
{
    const uint32_t *shape = block->launch->operation.block;
    return ((size_t)shape[0] * shape[1] * shape[2] + WARP_LANES - 1) / WARP_LANES * WARP_LANES;
}

static uint64_t source_of(const struct watch_block *any, uint32_t block, uint32_t warp)
{
    return UINT64_C(1) << (block * (thread_room(any) / WARP_LANES) + warp) % 64;
}

static struct knowledge knowledge_of(const struct block_order *order, uint32_t thread)
{
    struct knowledge knowledge = order->common;
    if (order->has_polled)
        learn(&knowledge, order->threads[thread]);
    return knowledge;
}

// Ends the block's visits, so that their times fall on the right side of what happens now.
static uint64_t tick(struct watch_block *block)
{
    struct watch *watch = block->watch;
    defer_stop(block);
    block->shared_history.fresh_from = block->shared_history.next;
    watch->global.fresh_from = watch->global.next;
    return ++watch->time;
}

void order_begin_block(struct watch_block *block)
{
    struct block_order *order = &block->order;
    if (order->has_polled)
        memset(order->threads, 0, thread_room(block) * sizeof *order->threads);
    order->has_polled = false;
    order->common = order->best = (struct knowledge){0};
    order->began = tick(block);
    history_forget(&block->shared_history);
}

void order_destroy_block(struct block_order *order)
{
    free(order->threads);
    free(order->warps.pairs);
    for (size_t warp = 0; warp < WARP_LANES; warp++)
        free(order->warp[warp].lanes.pairs);
}

// Barriers

static void meet(struct meetings *meetings, lane_mask members, lane_mask waiting, uint64_t now)
{
    meetings->any = now;
    if (waiting == ALL_LANES) {
        meetings->all = now;
        return;
    }
    if (!meetings->pairs)
        meetings->pairs = watch_allocate(WARP_LANES, sizeof *meetings->pairs);
    uint64_t joined[WARP_LANES] = {0};
    EACH_LANE_IN(member, members)
    {
        for (size_t other = 0; other < WARP_LANES; other++)
            joined[other] = MAX(joined[other], meetings->pairs[member][other]);
        joined[member] = now;
    }
    EACH_LANE_IN(member, waiting)
    {
        memcpy(meetings->pairs[member], joined, sizeof joined);
    }
}

static bool have_met(const struct meetings *meetings, uint32_t member, uint32_t other, uint64_t since)
{
    return meetings->all > since || (meetings->pairs && meetings->pairs[member][other] > since);
}

static void pool_knowledge(struct block_order *order, const struct barrier_arrival *arrivals, size_t count)
{
    struct knowledge pooled = {0};
    for (size_t pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < count; i++)
            EACH_LANE_IN(lane, arrivals[i].mask)
            {
                struct knowledge *own = &order->threads[arrivals[i].warp * WARP_LANES + lane];
                if (pass == 0)
                    learn(&pooled, *own);
                else if (arrivals[i].waits)
                    *own = pooled;
            }
}

void order_barrier(struct watch_block *block, const struct barrier_arrival *arrivals, size_t count,
                   bool whole_block)
{
    struct block_order *order = &block->order;
    struct watch *watch = block->watch;
    block->defers &= !whole_block;
    uint64_t now = tick(block);
    if (whole_block) {
        defer_restart(block);
        order->warps.all = order->warps.any = now;
        order->common = order->best;
        history_forget(&block->shared_history);
        if (watch->running == block)
            watch->global.horizon.barrier_from = watch->global.next;
        return;
    }

    lane_mask members = 0, waiting = 0;
    for (size_t i = 0; i < count; i++) {
        members |= 1u << arrivals[i].warp;
        if (arrivals[i].waits) {
            waiting |= 1u << arrivals[i].warp;
            meet(&order->warp[arrivals[i].warp].lanes, ALL_LANES, ALL_LANES, now);
        }
    }
    meet(&order->warps, members, waiting, now);
    if (order->has_polled)
        pool_knowledge(order, arrivals, count);
}

void order_warp_sync(struct watch_block *block, uint32_t warp, lane_mask mask, bool orders_memory)
{
    struct block_order *order = &block->order;
    uint64_t now = tick(block);
    if (orders_memory)
        meet(&order->warp[warp].lanes, mask, mask, now);
    else
        order->warp[warp].gathered = now;
    if (orders_memory && mask == ALL_LANES) {
        block->shared_history.warp_from[warp] = block->shared_history.next;
        if (block->watch->running == block)
            block->watch->global.warp_from[warp] = block->watch->global.next;
    }
    // A shuffle counts here too: it is how the lane that read a flag tells the others.
    if (order->has_polled)
        pool_knowledge(order, &(struct barrier_arrival){.warp = warp, .mask = mask, .waits = true}, 1);
}

// Fences, flags and locks

void order_fence(struct watch_block *block, uint32_t warp, enum access_scope scope)
{
    struct block_order *order = &block->order;
    uint64_t now = tick(block);
    for (enum reach reach = 0; reach <= (scope == SCOPE_BLOCK ? REACH_BLOCK : REACH_DEVICE); reach++)
        order->fenced[reach] = order->warp[warp].fenced[reach] = now;
}

void order_free_releases(struct releases *releases)
{
    if (releases)
        arena_free(releases->arena);
}

static struct release_list *releases_of(const struct releases *releases, uint32_t block)
{
    struct release_list *list = releases->buckets[block % RELEASE_BUCKETS];
    while (list && list->block != block)
        list = list->next;
    return list;
}

static void keep_release(struct watch_block *block, const struct release *release)
{
    struct watch_launch *launch = block->launch;
    if (!launch->releases) {
        struct arena *arena = arena_new();
        launch->releases = ARENA_NEW(arena, struct releases);
        launch->releases->arena = arena;
        struct operation *operation = tracks_find(block->watch->tracks, block->gate.operation);
        if (operation)
            operation->releases = true;
    }
    struct releases *releases = launch->releases;
    if (releases->count == MOST_RELEASES)
        return;
    releases->count++;
    struct release_list *list = releases_of(releases, block->number);
    if (!list) {
        struct release_list **bucket = &releases->buckets[block->number % RELEASE_BUCKETS];
        list = ARENA_NEW(releases->arena, struct release_list);
        *list = (struct release_list){.block = block->number, .next = *bucket};
        *bucket = list;
    }
    *ARENA_PUSH(releases->arena, list->items, list->count) = *release;
}

// A fence counts on either side of a barrier: programs put it before, in every thread, or after, in the one
// that writes the flag.
static void publish(struct watch_block *block, uint32_t warp_index, lane_mask lanes)
{
    struct block_order *order = &block->order;
    struct warp_order *warp = &order->warp[warp_index];
    uint64_t last_change = MAX(MAX(warp->fenced[REACH_BLOCK], warp->lanes.any), order->warps.any);
    if (warp->released <= MAX(last_change, order->began))
        warp->released_lanes = 0;
    // A loop that spins on an atomic has nothing new to publish.
    if (!(lanes & ~warp->released_lanes))
        return;
    warp->released_lanes |= lanes;
    warp->released = ++block->watch->time;

    struct release release = {.time = warp->released, .warp = warp_index, .lanes = lanes};
    for (enum reach reach = 0; reach < REACH_COUNT; reach++) {
        release.before[reach].by_lanes = warp->fenced[reach];
        release.before[reach].by_warp = MIN(warp->fenced[reach], warp->lanes.any);
        release.before[reach].by_block = MIN(order->fenced[reach], order->warps.any);
    }
    keep_release(block, &release);
}

static size_t flag_slot(const struct watch_block *block, const struct access *access, unsigned lane)
{
    uint64_t base = access->allocation ? access->allocation->base : block->order.began << 20;
    // Accesses of different widths to one flag must agree.
    uint64_t word = (base + access_offset(access, lane)) / 4;
    return (word * UINT64_C(0x9e3779b97f4a7c15) >> 32) % FLAG_SLOTS;
}

void order_release(struct watch_block *block, const struct access *access)
{
    struct watch *watch = block->watch;
    const struct block_order *order = &block->order;
    bool fenced = order_has_fenced(order);
    lane_mask lanes = access->kind == ACCESS_ATOMIC ? access->changed : access->mask;
    if (!lanes || (!fenced && order->best.acquired == 0))
        return;
    if (!watch->flags)
        watch->flags = watch_allocate(FLAG_SLOTS, sizeof *watch->flags);
    if (fenced)
        publish(block, access->warp, lanes);
    EACH_LANE_IN(lane, lanes)
    {
        struct knowledge *flag = &watch->flags[flag_slot(block, access, lane)];
        learn(flag, knowledge_of(order, access->warp * WARP_LANES + lane));
        if (fenced)
            learn(flag, (struct knowledge){.acquired = watch->time,
                                           .sources = source_of(block, block->number, access->warp)});
    }
}

void order_begin_launch(struct watch *watch)
{
    if (!tracks_are_one(watch->tracks))
        return;
    free(watch->polled_flags);
    watch->polled_flags = NULL;
}

bool order_is_polled(const struct watch_block *block, const struct access *access)
{
    EACH_LANE_IN(lane, block->watch->polled_flags ? access->mask : 0)
    {
        size_t slot = flag_slot(block, access, lane);
        if (bits_any(block->watch->polled_flags, slot, slot + 1))
            return true;
    }
    return false;
}

void order_acquire(struct watch_block *block, const struct access *access, bool is_data)
{
    struct watch *watch = block->watch;
    struct block_order *order = &block->order;
    if (!watch->polled_flags)
        watch->polled_flags = watch_allocate(bits_words(FLAG_SLOTS), sizeof *watch->polled_flags);
    if (!order->threads)
        order->threads = watch_allocate(thread_room(block), sizeof *order->threads);
    order->has_polled = true;
    uint64_t now = ++block->watch->time;
    EACH_LANE_IN(lane, access->mask)
    {
        size_t slot = flag_slot(block, access, lane);
        watch->polled_flags[slot / 64] |= (uint64_t)!is_data << slot % 64;
        struct knowledge learnt = watch->flags ? watch->flags[slot] : (struct knowledge){0};
        learnt.polled = now;
        learn(&order->threads[access->warp * WARP_LANES + lane], learnt);
        learn(&order->best, learnt);
    }
}

static bool covers(const struct release *release, enum reach reach, uint32_t thread, uint64_t time)
{
    if (time < release->before[reach].by_block)
        return true;
    if (release->warp != thread / WARP_LANES)
        return false;
    bool own = lanes_have(release->lanes, thread % WARP_LANES);
    return time < (own ? release->before[reach].by_lanes : release->before[reach].by_warp);
}

static bool was_published(const struct watch_block *block, const struct visit *visit, uint32_t thread,
                          struct knowledge knowledge)
{
    const struct releases *releases = block->launch->releases;
    enum reach reach = visit->block == block->number ? REACH_BLOCK : REACH_DEVICE;
    if (!releases)
        return false;
    if (releases->count == MOST_RELEASES)
        return true;
    const struct release_list *list = releases_of(releases, visit->block);
    if (!list)
        return false;
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (list->items[middle].time <= visit->time)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = low; i < list->count && list->items[i].time <= knowledge.acquired; i++) {
        const struct release *release = &list->items[i];
        if (i - low == LONGEST_SEARCH || (covers(release, reach, thread, visit->time) &&
                                          knowledge.sources & source_of(block, visit->block, release->warp)))
            return true;
    }
    return false;
}

enum ordering order_between(struct watch_block *block, const struct visit *earlier, uint32_t earlier_thread,
                            uint32_t thread, uint32_t own_flags)
{
    const struct block_order *order = &block->order;
    struct knowledge knowledge = knowledge_of(order, thread);
    bool same_block = earlier->operation == block->gate.operation && earlier->block == block->number;
    // All threads agree on the order of the writes to a flag, so one that has read it comes after those.
    uint32_t flags = order_flags_seen(earlier->flags, same_block);
    uint32_t flag_kinds = own_flags & VISIT_WRITES ? VISIT_STRONG | VISIT_FENCED : VISIT_STRONG;
    bool is_in_scope = same_block || !((flags | own_flags) & VISIT_BLOCK_SCOPE);
    if (flags & VISIT_WRITES && flags & flag_kinds && is_in_scope && earlier->time < knowledge.polled)
        return ORDERED;

    if (earlier->operation != block->gate.operation) {
        const struct operation *other = tracks_find(block->watch->tracks, earlier->operation);
        bool ordered = !other || other->serial <= block->launch->view.finished[other->slot] ||
                       (other->releases && earlier->time < knowledge.acquired);
        return ordered ? ORDERED : UNORDERED;
    }

    uint32_t warp = thread / WARP_LANES, earlier_warp = earlier_thread / WARP_LANES;
    bool same_warp = same_block && warp == earlier_warp;
    if (same_block && (thread == earlier_thread || order->warps.all > earlier->time))
        return ORDERED;
    if (same_warp ? have_met(&order->warp[warp].lanes, thread % WARP_LANES, earlier_thread % WARP_LANES,
                             earlier->time)
                  : same_block && have_met(&order->warps, warp, earlier_warp, earlier->time))
        return ORDERED;
    if (earlier->time < knowledge.acquired && was_published(block, earlier, earlier_thread, knowledge))
        return ORDERED;
    return same_warp && order->warp[warp].gathered > earlier->time ? GATHERED : UNORDERED;
}
