#include "device/watch/tracks.h"

#include "base/map.h"

enum {
    REMEMBERED_OPERATIONS = 4096,
    MOST_CLOCKS = 1 << 16,
};

struct clock {
    uint64_t stream;
    bool has_slot;
    uint32_t slot;
    struct stream_view view;
};

struct tracks {
    struct arena *arena;
    struct map *clocks; // by stream
    size_t clock_count;
    struct clock overflow; // stands for all streams and events past the limit
    uint32_t slots_given;
    uint32_t latest[STREAM_SLOTS];
    uint32_t serial;
    bool branched;
    struct operation operations[REMEMBERED_OPERATIONS];
};

struct tracks *tracks_new(struct arena *arena)
{
    struct tracks *tracks = ARENA_NEW(arena, struct tracks);
    tracks->arena = arena;
    tracks->clocks = map_new(arena);
    return tracks;
}

static struct clock *clock_of(struct tracks *tracks, uint64_t stream)
{
    struct clock *clock = map_find(tracks->clocks, (struct bytes){(const char *)&stream, sizeof stream});
    if (clock || tracks->clock_count == MOST_CLOCKS)
        return clock ? clock : &tracks->overflow;
    tracks->clock_count++;
    clock = ARENA_NEW(tracks->arena, struct clock);
    *clock = (struct clock){.stream = stream, .view = tracks->overflow.view};
    *map_slot(tracks->clocks, (struct bytes){(const char *)&clock->stream, sizeof stream}) = clock;
    return clock;
}

void tracks_order(struct tracks *tracks, uint64_t earlier, uint64_t later)
{
    const uint32_t *from = clock_of(tracks, earlier)->view.finished;
    uint32_t *to = clock_of(tracks, later)->view.finished;
    for (size_t slot = 0; slot < STREAM_SLOTS; slot++)
        to[slot] = from[slot] > to[slot] ? from[slot] : to[slot];
}

void tracks_begin(struct tracks *tracks, struct operation *operation, struct stream_view *view)
{
    struct clock *clock = clock_of(tracks, operation->stream);
    if (!clock->has_slot)
        clock->slot = tracks->slots_given++ % STREAM_SLOTS;
    clock->has_slot = true;
    tracks->branched |= tracks->slots_given > 1;
    operation->slot = clock->slot;
    operation->serial = tracks->latest[clock->slot] = ++tracks->serial;
    tracks->operations[operation->serial % REMEMBERED_OPERATIONS] = *operation;
    *view = clock->view;
}

void tracks_end(struct tracks *tracks, const struct operation *operation)
{
    uint32_t *finished = &clock_of(tracks, operation->stream)->view.finished[operation->slot];
    if (*finished < operation->serial)
        *finished = operation->serial;
}

struct operation *tracks_find(struct tracks *tracks, uint32_t serial)
{
    struct operation *operation = &tracks->operations[serial % REMEMBERED_OPERATIONS];
    return operation->serial == serial ? operation : NULL;
}

uint64_t tracks_settled(const struct tracks *tracks, const struct stream_view *view)
{
    uint32_t serial = tracks->serial;
    for (size_t slot = 0; slot < STREAM_SLOTS; slot++)
        if (view->finished[slot] < tracks->latest[slot] && view->finished[slot] < serial)
            serial = view->finished[slot] + 1;
    if (tracks->serial - serial >= REMEMBERED_OPERATIONS)
        serial = tracks->serial - REMEMBERED_OPERATIONS + 1;

    const struct operation *operation = &tracks->operations[serial % REMEMBERED_OPERATIONS];
    while (serial < tracks->serial && serial <= view->finished[operation->slot])
        operation = &tracks->operations[++serial % REMEMBERED_OPERATIONS];
    return operation->position;
}

void tracks_branch(struct tracks *tracks)
{
    tracks->branched = true;
}

bool tracks_are_one(const struct tracks *tracks)
{
    return !tracks->branched;
}
