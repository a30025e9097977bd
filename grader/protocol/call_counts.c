#include "protocol/call_counts.h"

#include "base/map.h"
#include "protocol/frame.h"

#include <inttypes.h>

// Each new stream makes new kinds of call, so this bounds the memory.
#define MOST_KINDS 4096

struct call_tally {
    struct counted_call call;
    uint64_t repeats;
};

static void record(const struct counted_call *call, uint64_t count, struct buffer *frames)
{
    struct buffer json = {0};
    buffer_printf(&json, "{\"name\":\"%s\",", call->name);
    if (call->direction)
        buffer_printf(&json, "\"direction\":\"%s\",", call->direction);
    buffer_printf(&json, "\"stream\":%" PRIu64 ",", call->stream);
    if (call->error)
        buffer_printf(&json, "\"error\":\"%s\",", call->error);
    buffer_printf(&json, "\"count\":%" PRIu64 "}", count);
    frame_add(frames, FRAME_CALL, buffer_bytes(&json), (struct bytes){0});
    buffer_free(&json);
}

void call_counts_add(struct call_counts *counts, struct counted_call call, struct buffer *frames)
{
    if (counts->count == MOST_KINDS)
        call_counts_flush(counts, frames);
    if (!counts->arena) {
        counts->arena = arena_new();
        counts->index = map_new(counts->arena);
    }
    struct call_tally *tally = map_find(counts->index, (struct bytes){(const char *)&call, sizeof call});
    if (tally) {
        tally->repeats++;
        return;
    }
    tally = *ARENA_PUSH(counts->arena, counts->tallies, counts->count) =
        ARENA_NEW(counts->arena, struct call_tally);
    tally->call = call;
    *map_slot(counts->index, (struct bytes){(const char *)&tally->call, sizeof call}) = tally;
    record(&call, 1, frames);
}

void call_counts_flush(struct call_counts *counts, struct buffer *frames)
{
    for (size_t i = 0; i < counts->count; i++)
        if (counts->tallies[i]->repeats)
            record(&counts->tallies[i]->call, counts->tallies[i]->repeats, frames);
    arena_free(counts->arena);
    *counts = (struct call_counts){0};
}
