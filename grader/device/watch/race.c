// Two accesses to one byte race when at least one writes, they are not both atomic, and nothing orders them.
// The exceptions, for equal stores and for flags, are all in is_harmless and doubt_about.
#include "device/watch/race.h"

#include "device/watch/code.h"
#include "device/watch/suspects.h"
#include "device/watch/undefined.h"

// An access, as it is being compared with the history.
struct probe {
    struct watch_block *block;
    const struct access *access;
    struct history *history;
    struct cells *cells;
    uint32_t flags;
    mark visit;
    enum plane plane; // that it goes into
    // For the cell in hand:
    unsigned lane;
    uint64_t offset;
    bool echoes; // a thread with no order to this one has just stored the same value
    bool echoes_in_warp;
    bool counted; // a lane counts once, however many cells and marks it meets
};

void race_switch_to(struct watch_block *block)
{
    struct history *history = &block->watch->global;
    block->watch->running = block;
    history->fresh_from = history->next;
    history->horizon =
        (struct horizon){history_mark_at(history, block->launch->settled), history->next, history->next, 0};
}

static uint32_t flags_of(const struct watch_block *block, const struct access *access)
{
    uint32_t flags = access->kind == ACCESS_LOAD ? 0 : VISIT_WRITES;
    if (!block->has_ordering && access->order == ORDER_PLAIN)
        return flags;
    if (race_is_uniform(access))
        flags |= VISIT_UNIFORM;
    if (access->order == ORDER_VOLATILE)
        flags |= VISIT_VOLATILE;
    if (access->order >= ORDER_RELAXED || access->kind == ACCESS_ATOMIC)
        flags |= VISIT_STRONG | (access->scope == SCOPE_BLOCK && access->allocation ? VISIT_BLOCK_SCOPE : 0);

    if (access->kind == ACCESS_LOAD && access->order == ORDER_VOLATILE &&
        code_reads_data(block->watch, access->site) && !order_is_polled(block, access))
        flags |= VISIT_DATA;
    if (access->kind == ACCESS_LOAD)
        return flags | (access->order == ORDER_PLAIN ? 0 : VISIT_POLLS);
    if (access->kind == ACCESS_STORE)
        return flags | (order_has_fenced(&block->order) ? VISIT_FENCED : 0) |
               (block->order.fenced[REACH_DEVICE] > block->order.began ? VISIT_FENCED_FAR : 0);
    bool acquires = access->order == ORDER_ACQUIRE || access->order == ORDER_ACQUIRE_RELEASE;
    return flags | (acquires || !access->result_unused ? VISIT_POLLS : 0) |
           (access->operation == ATOMIC_BOUND        ? VISIT_BOUND
            : access->operation == ATOMIC_ACCUMULATE ? 0
                                                     : VISIT_SWAP);
}

static bool has_all(uint32_t flags, uint32_t wanted)
{
    return (flags & wanted) == wanted;
}

// Whether `a` and `b`, in this order of roles, are the two ends of a flag or a lock.
static bool is_signal(uint32_t a, uint32_t b)
{
    bool polls_by_load = (b & (VISIT_POLLS | VISIT_WRITES)) == VISIT_POLLS;
    if (has_all(a, VISIT_STRONG | VISIT_WRITES) && polls_by_load && b & VISIT_VOLATILE)
        return true;
    bool polls_by_atomic = b & VISIT_POLLS && (b & VISIT_SWAP || a & VISIT_VOLATILE);
    return a & VISIT_FENCED && !(b & VISIT_DATA) && (polls_by_load || polls_by_atomic);
}

static bool same_block(const struct probe *probe, const struct visit *earlier)
{
    return earlier->operation == probe->block->gate.operation && earlier->block == probe->block->number;
}

static bool is_harmless(const struct probe *probe, const struct visit *earlier)
{
    bool near = same_block(probe, earlier);
    uint32_t mine = order_flags_seen(probe->flags, near), theirs = order_flags_seen(earlier->flags, near);
    // Thrust and CUB order their blocks by means that hold on every GPU, though not by the book.
    if (probe->block->launch->operation.from_library && earlier->operation == probe->block->gate.operation &&
        !earlier->site && !probe->access->site)
        return true;
    if (mine & theirs & VISIT_STRONG)
        return near || !((mine | theirs) & VISIT_BLOCK_SCOPE);
    return is_signal(mine, theirs) || is_signal(theirs, mine);
}

static bool same_warp(const struct probe *probe, const struct visit *earlier, mark who)
{
    return same_block(probe, earlier) && (who & MARK_THREAD) / WARP_LANES == probe->access->warp;
}

static enum race_doubt doubt_about(const struct probe *probe, const struct visit *earlier, mark who)
{
    uint32_t mine = probe->flags, theirs = earlier->flags;
    bool in_warp = same_warp(probe, earlier, who);
    if (theirs & VISIT_WRITES ? !(mine & VISIT_WRITES) && theirs & VISIT_ECHO && in_warp : probe->echoes)
        return DOUBT_SAME_VALUE;

    uint32_t poll = mine & VISIT_POLLS ? mine : theirs, store = mine & VISIT_POLLS ? theirs : mine;
    if (has_all(poll, VISIT_POLLS | VISIT_UNIFORM) && !(poll & VISIT_DATA) &&
        has_all(store, VISIT_VOLATILE | VISIT_UNIFORM) && earlier->site != probe->access->site &&
        (!in_warp || (probe->access->allocation && mine & VISIT_WRITES)))
        return DOUBT_FLAG;

    uint32_t read = mine & VISIT_WRITES ? theirs : mine, write = mine & VISIT_WRITES ? mine : theirs;
    if (write & VISIT_BOUND && !(read & (VISIT_WRITES | VISIT_UNIFORM)) && probe->access->allocation)
        return DOUBT_CONVERGING;
    return DOUBT_NONE;
}

// Whether the cell would get the value that the store marked `who` gave it.
static bool stores_the_same(const struct probe *probe, const struct visit *earlier, mark who)
{
    const struct access *access = probe->access;
    const unsigned char *values = access->values, *theirs = access->bytes + probe->offset;
    uint64_t start = access_offset(access, probe->lane), within = probe->offset - start;
    // Memory does not yet show what a lower lane of this very instruction stores.
    unsigned lane = who % WARP_LANES;
    if (same_warp(probe, earlier, who) && lane < probe->lane && lanes_have(access->mask, lane) &&
        access_offset(access, lane) == start)
        theirs = values + (size_t)lane * access->size + within;
    return memcmp(values + (size_t)probe->lane * access->size + within, theirs, probe->cells->width) == 0;
}

static bool has_read(const struct probe *probe)
{
    mark me = probe->access->warp * WARP_LANES + probe->lane;
    for (enum plane plane = PLANE_READ; plane <= PLANE_OTHER_READ && probe->cells->planes[plane]; plane++) {
        mark who = probe->cells->planes[plane][probe->offset >> probe->cells->shift];
        if (who >= probe->history->horizon.settled && (who & MARK_THREAD) == me &&
            same_warp(probe, history_visit(probe->history, who), who))
            return true;
    }
    return false;
}

static void count_race(struct watch_launch *launch, uint32_t site)
{
    struct racing_site *slot = &launch->racing[site % RACING_SITES];
    *slot = (struct racing_site){site, slot->site == site ? slot->count + 1 : 1};
}

// A line that has raced this often has nothing more to tell, and counting on would slow the run to its limit.
static bool is_hopeless(const struct watch_launch *launch, uint32_t site)
{
    enum {
        MOST_RACES = 1 << 21
    };
    const struct racing_site *slot = &launch->racing[site % RACING_SITES];
    return slot->site == site && slot->count >= MOST_RACES;
}

// When all lanes do the very same, the first and the last stand for them.
static lane_mask telling_lanes(const struct access *access, lane_mask lanes)
{
    if (access->kind == ACCESS_ATOMIC || !race_is_uniform(access))
        return lanes;
    const unsigned char *values = access->values;
    unsigned first = lanes_first(lanes);
    EACH_LANE_IN(lane, access->kind == ACCESS_STORE ? lanes : 0)
    {
        if (memcmp(values + (size_t)lane * access->size, values + (size_t)first * access->size,
                   access->size) != 0)
            return lanes;
    }
    return 1u << first | 1u << lanes_last(lanes);
}

static void note_repeated_store(const struct probe *probe, const struct visit *earlier, uint32_t thread)
{
    const struct access *access = probe->access;
    struct repeated_store *repeated = &probe->block->launch->repeated;
    uint32_t block = probe->block->number;
    if (earlier->site != access->site || earlier->operation != probe->block->gate.operation ||
        earlier->block == block)
        return;
    if (!repeated->allocation && access->site && !race_is_uniform(access))
        *repeated = (struct repeated_store){access->allocation,
                                            access->site,
                                            access->size,
                                            thread,
                                            access_offset(access, probe->lane),
                                            earlier->block,
                                            earlier->block,
                                            1};
    if (repeated->site == access->site && repeated->last_block != block) {
        repeated->last_block = block;
        repeated->block_count++;
    }
}

// Returns whether the mark is ordered before this access.
static bool examine(struct probe *probe, mark who)
{
    const struct access *access = probe->access;
    const struct visit *earlier = history_visit(probe->history, who);
    if (is_harmless(probe, earlier))
        return false;
    uint32_t thread = access->warp * WARP_LANES + probe->lane;
    enum ordering ordering = order_between(probe->block, earlier, who & MARK_THREAD, thread, probe->flags);
    // A lane that has joined a shuffle has its loaded value in hand.
    if (ordering == ORDERED || (ordering == GATHERED && !(earlier->flags & VISIT_WRITES)))
        return true;

    bool two_stores =
        access->kind == ACCESS_STORE && (earlier->flags & (VISIT_WRITES | VISIT_STRONG)) == VISIT_WRITES;
    if (two_stores && earlier->site == access->site && earlier->operation == probe->block->gate.operation &&
        has_read(probe))
        race_report_lost_update(probe->block->launch, access->site);
    if (two_stores && stores_the_same(probe, earlier, who)) {
        if ((who & MARK_THREAD) == thread)
            note_repeated_store(probe, earlier, thread);
        probe->echoes = true;
        probe->echoes_in_warp = same_warp(probe, earlier, who);
        return false;
    }
    if (probe->counted || probe->block->launch->diverged)
        return false;
    struct race race = {
        .launch = probe->block->launch,
        .allocation = access->allocation,
        .offset = access_offset(access, probe->lane),
        .size = access->size,
        .visits = {*earlier, *history_visit(probe->history, probe->visit)},
        .threads = {who & MARK_THREAD, thread},
        .whole_warp =
            earlier->site == access->site && same_warp(probe, earlier, who) && race_is_uniform(access),
        .doubt = ordering == GATHERED ? DOUBT_SHUFFLE : doubt_about(probe, earlier, who),
    };
    // A race with an atomic may yet be excused, so it must not stand in for another.
    probe->counted = race.doubt == DOUBT_NONE && !((probe->flags | earlier->flags) & VISIT_STRONG);
    race_report(probe->block->watch, &race);
    if (probe->counted)
        count_race(probe->block->launch, access->site);
    return false;
}

// `old = *p` before an atomicCAS on p, and `if (v > *p)` before an atomicMax, only guess at the word.
static void note_peeks(const struct probe *probe, size_t cell)
{
    for (enum plane plane = PLANE_READ; plane <= PLANE_OTHER_READ; plane++) {
        mark who = probe->cells->planes[plane] ? probe->cells->planes[plane][cell] : 0;
        if (who < probe->history->horizon.settled)
            continue;
        const struct visit *read = history_visit(probe->history, who);
        bool decides_afresh = probe->flags & (VISIT_SWAP | VISIT_BOUND);
        if (same_warp(probe, read, who) && read->time >= probe->block->order.warps.all &&
            (decides_afresh || !code_picks_slot(probe->block->watch, read->site)))
            suspects_note_peek(probe->block->watch->suspects, read->site,
                               decides_afresh ? PEEK_BEFORE_RETRY : PEEK_BEFORE_SUM);
    }
}

// The planes that may hold something that this access races with.
static size_t planes_to_check(const struct probe *probe, enum plane planes[PLANE_COUNT])
{
    bool meets_atomics = !(probe->flags & VISIT_STRONG) || probe->block->watch->has_block_atomics;
    size_t count = 0;
    for (enum plane plane = 0; plane < PLANE_COUNT; plane++) {
        bool is_read = plane == PLANE_READ || plane == PLANE_OTHER_READ;
        bool conflicts = plane == PLANE_WRITE || (is_read ? probe->flags & VISIT_WRITES : meets_atomics);
        if (conflicts && probe->cells->newest[plane] >= probe->history->horizon.settled)
            planes[count++] = plane;
    }
    return count;
}

static void note_newest(struct cells *cells, enum plane plane, mark visit)
{
    mark last = visit | MARK_THREAD;
    for (enum plane end = plane == PLANE_WRITE ? plane : plane + 1; plane <= end; plane++)
        cells->newest[plane] = last > cells->newest[plane] ? last : cells->newest[plane];
}

// Returns the lanes whose store echoed another lane's.
static lane_mask probe_lanes(struct probe *probe, lane_mask lanes)
{
    const struct access *access = probe->access;
    struct cells *cells = probe->cells;
    const struct horizon horizon = history_horizon(probe->history, access->warp);
    bool may_peek = access->kind == ACCESS_ATOMIC && cells->newest[PLANE_READ] >= horizon.settled;
    // Lanes of one store can race with each other.
    note_newest(cells, probe->plane, probe->visit);
    enum plane planes[PLANE_COUNT];
    size_t plane_count = planes_to_check(probe, planes), span = access->size >> cells->shift;
    lane_mask echoes = 0;

    EACH_LANE_IN(lane, lanes)
    {
        mark me = probe->visit | (access->warp * WARP_LANES + lane);
        size_t first = access_offset(access, lane) >> cells->shift;
        probe->lane = lane;
        probe->counted = false;
        if (may_peek)
            note_peeks(probe, first);
        for (size_t cell = first; cell < first + span; cell++) {
            probe->echoes = probe->echoes_in_warp = false;
            for (size_t i = 0; i < plane_count; i++) {
                mark *earlier = &cells->planes[planes[i]][cell];
                if (horizon_clears(horizon, *earlier, me))
                    continue;
                probe->offset = cell << cells->shift;
                // A store stands in for all that is ordered before it, which frees the cell for new readers.
                if (examine(probe, *earlier) && probe->plane == PLANE_WRITE)
                    *earlier = 0;
            }
            mark *own = &cells->planes[probe->plane][cell];
            if (probe->plane == PLANE_WRITE)
                *own = me;
            else
                horizon_remember(horizon, own, &cells->planes[probe->plane + 1][cell], me);
            echoes |= (lane_mask)probe->echoes_in_warp << lane;
        }
    }
    return echoes;
}

static void mark_echoes(const struct probe *probe, lane_mask lanes)
{
    const struct access *access = probe->access;
    struct cells *cells = probe->cells;
    mark visit = race_visit(probe->block, probe->history, access->site, probe->flags | VISIT_ECHO);
    if (!cells->planes[PLANE_WRITE])
        return;
    note_newest(cells, PLANE_WRITE, visit);
    EACH_LANE_IN(lane, lanes)
    {
        mark *marks = &cells->planes[PLANE_WRITE][access_offset(access, lane) >> cells->shift];
        for (size_t cell = 0; cell < access->size >> cells->shift; cell++)
            marks[cell] = visit | (access->warp * WARP_LANES + lane);
    }
}

// A plain store may be a flag's too, if it looks like one or goes where atomics do.
static bool may_signal(const struct probe *probe)
{
    if (!(probe->flags & VISIT_WRITES))
        return false;
    return probe->flags & (VISIT_STRONG | VISIT_VOLATILE) ||
           (probe->flags & VISIT_FENCED &&
            (probe->flags & VISIT_UNIFORM ||
             probe->cells->newest[PLANE_ATOMIC] >= probe->history->horizon.settled));
}

// Offsets are only as well aligned as the base, and a range that the host registered may start anywhere.
static uint32_t cell_width(const struct access *access)
{
    uint64_t bits = access->size | (access->allocation ? access->allocation->base : 0);
    return (uint32_t)(bits & -bits);
}

void race_access(struct watch_block *block, const struct access *access, lane_mask lanes)
{
    struct shadow *shadow = shadow_of(block, access);
    if (access->kind != ACCESS_LOAD && !access->allocation)
        defer_stop(block);
    if (access->kind != ACCESS_LOAD && access->order >= ORDER_RELEASE)
        order_fence(block, access->warp, access->scope);
    struct probe probe = {.block = block, .access = access, .cells = &shadow->cells};
    probe.flags = flags_of(block, access);
    probe.plane = !(probe.flags & VISIT_WRITES) ? PLANE_READ
                  : probe.flags & VISIT_STRONG  ? PLANE_ATOMIC
                                                : PLANE_WRITE;
    probe.history = race_history(block, access);
    block->watch->has_block_atomics |= (probe.flags & VISIT_BLOCK_SCOPE) != 0;

    bool can_race = (access->kind != ACCESS_LOAD || shadow->read_only_in != block->gate.operation) &&
                    !is_hopeless(block->launch, access->site);
    if (can_race)
        probe.visit = race_visit(block, probe.history, access->site, probe.flags);
    block->launch->uses_flags |=
        probe.flags & VISIT_SWAP ||
        (probe.flags & (VISIT_POLLS | VISIT_UNIFORM | VISIT_DATA)) == (VISIT_POLLS | VISIT_UNIFORM);
    if (probe.flags & VISIT_POLLS)
        order_acquire(block, access, probe.flags & VISIT_DATA);
    // The kernel may be waiting for the host, which can then have filled any managed memory.
    if (probe.flags & VISIT_POLLS && shadow->defined.host_writes &&
        (access->kind == ACCESS_LOAD || access->scope == SCOPE_SYSTEM))
        undefined_trust_host(block->watch);
    if (can_race && !cells_prepare(probe.cells, probe.history, cell_width(access), probe.plane)) {
        race_report_unwatched(block->watch, access->allocation);
    } else if (can_race) {
        lane_mask echoes = probe_lanes(&probe, telling_lanes(access, lanes));
        if (echoes && probe.plane == PLANE_WRITE)
            mark_echoes(&probe, echoes);
    }
    if (may_signal(&probe))
        order_release(block, access);
}

// Copies and memsets

static void check_transfer(struct watch *watch, const struct stream_view *view, enum plane plane,
                           mark settled, uint64_t end, struct race *race)
{
    const struct cells *cells = &((const struct shadow *)race->allocation->shadow)->cells;
    mark cleared = 0;
    for (size_t cell = race->offset >> cells->shift; cell < end >> cells->shift; cell++) {
        mark who = cells->planes[plane][cell];
        if (who < settled || (who | MARK_THREAD) == cleared)
            continue;
        const struct visit *earlier = history_visit(&watch->global, who);
        const struct operation *other = tracks_find(watch->tracks, earlier->operation);
        cleared = who | MARK_THREAD;
        if (!other || other->serial == race->visits[1].operation ||
            other->serial <= view->finished[other->slot])
            continue;
        bool two_copies = has_all(earlier->flags & race->visits[1].flags, VISIT_TRANSFER | VISIT_WRITES);
        struct race found = *race;
        found.offset = cell << cells->shift;
        found.size = cells->width;
        found.visits[0] = *earlier;
        found.threads[0] = who & MARK_THREAD;
        found.doubt = two_copies ? DOUBT_TWO_COPIES : DOUBT_NONE;
        race_report(watch, &found);
        return;
    }
}

void race_transfer(struct watch *watch, const struct operation *operation, const struct stream_view *view,
                   struct watch_range range, uint64_t size, bool writes)
{
    enum {
        WIDEST_CELL = 16
    };
    struct history *history = &watch->global;
    struct cells *cells = &((struct shadow *)range.allocation->shadow)->cells;
    struct visit visit = {watch->time, operation->serial, 0, operation->call,
                          VISIT_TRANSFER | (writes ? VISIT_WRITES : 0)};
    // The rows of one copy share a visit.
    mark me = history_find(history, visit.site, visit.flags);
    if (!me || history_visit(history, me)->operation != operation->serial)
        me = history_add(history, &visit);
    uint64_t edges = range.offset | size | WIDEST_CELL, end = range.offset + size;
    enum plane own = writes ? PLANE_WRITE : PLANE_READ;
    if (!cells_prepare(cells, history, (uint32_t)(edges & -edges), own)) {
        race_report_unwatched(watch, range.allocation);
        return;
    }

    mark settled = history_mark_at(history, tracks_settled(watch->tracks, view));
    struct race race = {.allocation = range.allocation, .offset = range.offset, .visits[1] = visit};
    for (enum plane plane = 0; plane < PLANE_COUNT; plane++)
        if (cells->newest[plane] >= settled && (writes || (plane != PLANE_READ && plane != PLANE_OTHER_READ)))
            check_transfer(watch, view, plane, settled, end, &race);

    note_newest(cells, own, me);
    for (size_t cell = range.offset >> cells->shift; cell < end >> cells->shift; cell++)
        cells->planes[writes || cells->planes[own][cell] < settled ? own : PLANE_OTHER_READ][cell] = me;
}
