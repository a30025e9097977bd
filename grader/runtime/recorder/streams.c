// Which launches the host has waited for. Each stream and event has a vector clock: for every track, how many
// of that track's launches come before it. Beyond TRACKS streams, tracks are shared, which can only make a
// launch count as waited for too early.

#include "runtime/recorder/recorder.h"

#include <stdlib.h>

#define TRACKS 64

struct waited {
    uint32_t counts[TRACKS];
};

struct stream {
    uint64_t number;
    bool blocking; // takes turns with the default stream
    struct waited clock;
};

struct track {
    uint32_t *launches;
    size_t count, flushed;
};

static struct stream default_stream;
static struct waited all_blocking; // what the default stream must wait for
static struct track tracks[TRACKS];
static uint64_t stream_count;
static bool has_captured;

static void merge(struct waited *into, const struct waited *from)
{
    for (size_t i = 0; i < TRACKS; i++)
        into->counts[i] = from->counts[i] > into->counts[i] ? from->counts[i] : into->counts[i];
}

static struct stream *stream_of(const void *handle)
{
    struct stream *stream =
        (word)handle <= STREAM_PER_THREAD ? NULL : map_find_object(recorder.streams, handle);
    return stream ? stream : &default_stream;
}

// The runtime hands out a destroyed object's handle again, and its state is then reused.
static void *state_of(struct map *states, const void *handle, size_t size)
{
    if (!map_find_object(states, handle))
        map_set_object(states, handle, arena_alloc(recorder.arena, size));
    return map_find_object(states, handle);
}

void streams_create(const void *stream, bool blocking)
{
    recorder_lock();
    *(struct stream *)state_of(recorder.streams, stream, sizeof(struct stream)) =
        (struct stream){.number = ++stream_count, .blocking = blocking};
    recorder_unlock();
}

bool streams_any_created(void)
{
    return stream_count > 0;
}

uint64_t streams_number(const void *stream)
{
    recorder_lock();
    uint64_t number = stream_of(stream)->number;
    recorder_unlock();
    return number;
}

void streams_add_work(const void *stream)
{
    recorder_lock();
    struct stream *own = stream_of(stream);
    if (own == &default_stream)
        merge(&own->clock, &all_blocking);
    if (own->blocking) {
        merge(&own->clock, &default_stream.clock);
        merge(&all_blocking, &own->clock);
    }
    recorder_unlock();
}

void streams_add_launch(const void *stream, uint32_t launch)
{
    recorder_lock();
    struct stream *own = stream_of(stream);
    struct track *track = &tracks[own->number % TRACKS];
    *ARENA_PUSH(recorder.arena, track->launches, track->count) = launch;
    own->clock.counts[own->number % TRACKS] = (uint32_t)track->count;
    streams_add_work(stream);
    recorder_unlock();
}

void streams_record_event(const void *event, const void *stream)
{
    recorder_lock();
    streams_add_work(stream);
    *(struct waited *)state_of(recorder.events, event, sizeof(struct waited)) = stream_of(stream)->clock;
    recorder_unlock();
}

void streams_wait_event(const void *stream, const void *event)
{
    recorder_lock();
    const struct waited *clock = map_find_object(recorder.events, event);
    if (clock)
        merge(&stream_of(stream)->clock, clock);
    streams_add_work(stream);
    recorder_unlock();
}

struct waited *streams_all(void)
{
    struct waited *clock = recorder_allocate(sizeof *clock);
    recorder_lock();
    for (size_t i = 0; i < TRACKS; i++)
        clock->counts[i] = (uint32_t)tracks[i].count;
    recorder_unlock();
    return clock;
}

struct waited *streams_before_stream(const void *stream)
{
    struct waited *clock = recorder_allocate(sizeof *clock);
    recorder_lock();
    *clock = stream_of(stream)->clock;
    if (stream_of(stream) == &default_stream)
        merge(clock, &all_blocking);
    recorder_unlock();
    return clock;
}

struct waited *streams_before_event(const void *event)
{
    struct waited *clock = recorder_allocate(sizeof *clock);
    recorder_lock();
    const struct waited *recorded = map_find_object(recorder.events, event);
    if (recorded)
        *clock = *recorded;
    recorder_unlock();
    return clock;
}

void streams_flush(struct waited *waited, bool completed)
{
    struct buffer numbers = {0};
    int64_t last = -1;
    recorder_lock();
    for (size_t i = 0; completed && i < TRACKS; i++) {
        for (struct track *track = &tracks[i]; track->flushed < waited->counts[i]; track->flushed++) {
            buffer_add(&numbers, &track->launches[track->flushed], sizeof *track->launches);
            last = track->launches[track->flushed];
        }
    }
    if (last >= 0) {
        report_frame(FRAME_FLUSHED, buffer_bytes(&numbers), (struct bytes){0});
        device_text_release(last);
    }
    recorder_unlock();
    buffer_free(&numbers);
    free(waited);
}

void streams_begin_capture(void)
{
    recorder_prepare(0);
    has_captured = true;
}

bool streams_is_capturing(const void *stream)
{
    int status = 0;
    return has_captured && stream && DRIVER("cuStreamIsCapturing", (word)stream, &status) == CUDA_SUCCESS &&
           status != 0;
}
