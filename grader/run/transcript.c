#include "run/transcript.h"

#include "protocol/report.h"
#include "run/run.h"

#define MARK_SIZE (sizeof PROTOCOL_MARK_BEGIN - 1)
#define MOST_EDGES (2 * (size_t)RUN_MOST_PRINTS)

_Static_assert(sizeof PROTOCOL_MARK_BEGIN == sizeof PROTOCOL_MARK_END, "the marks are told apart by content");

static size_t edge_count(const struct transcript *transcript)
{
    return transcript->edges.size / sizeof(size_t);
}

static size_t edge_at(const struct transcript *transcript, size_t index)
{
    size_t offset = transcript->text.size;
    if (index < edge_count(transcript))
        memcpy(&offset, transcript->edges.data + index * sizeof offset, sizeof offset);
    return offset < transcript->text.size ? offset : transcript->text.size;
}

// Two edges at one offset cancel, so pieces that touch make one span.
static void add_edge(struct transcript *transcript, size_t offset, bool begins)
{
    size_t count = edge_count(transcript);
    if (begins == (count % 2 == 1))
        return;
    if (count && edge_at(transcript, count - 1) == offset)
        buffer_resize(&transcript->edges, (count - 1) * sizeof offset);
    else if (count < MOST_EDGES)
        buffer_add(&transcript->edges, &offset, sizeof offset);
}

struct bytes transcript_add(struct transcript *transcript, struct bytes data)
{
    struct buffer *text = &transcript->text;
    size_t first = text->size - transcript->held, from = first, to = first;
    buffer_add(text, data.data, data.size);
    transcript->held = 0;
    while (from < text->size) {
        const char *at = text->data + from;
        size_t left = text->size - from, compared = left < MARK_SIZE ? left : MARK_SIZE, plain = left;
        bool begins = memcmp(at, PROTOCOL_MARK_BEGIN, compared) == 0;
        if (!begins && memcmp(at, PROTOCOL_MARK_END, compared) != 0) {
            const char *next = memchr(at + 1, PROTOCOL_MARK_BEGIN[0], left - 1);
            plain = next ? (size_t)(next - at) : left;
        } else if (compared < MARK_SIZE) {
            transcript->held = left;
        } else {
            add_edge(transcript, to, begins);
            from += MARK_SIZE;
            continue;
        }
        memmove(text->data + to, at, plain);
        from += plain;
        to += plain;
    }
    buffer_resize(text, to);
    return (struct bytes){text->data + first, to - transcript->held - first};
}

struct bytes transcript_end(struct transcript *transcript)
{
    struct bytes text = buffer_bytes(&transcript->text);
    size_t held = transcript->held;
    transcript->held = 0;
    return (struct bytes){text.data + text.size - held, held};
}

void transcript_shorten(struct transcript *transcript, size_t most)
{
    if (transcript->text.size <= most)
        return;
    const char *line_end = memrchr(transcript->text.data, '\n', most);
    buffer_resize(&transcript->text, line_end ? (size_t)(line_end + 1 - transcript->text.data) : most);
    transcript->held = 0;
}

static size_t common_start(struct bytes a, struct bytes b)
{
    size_t size = 0;
    while (size < a.size && size < b.size && a.data[size] == b.data[size])
        size++;
    return size;
}

void transcript_finish(struct transcript *transcript, struct arena *arena, bool unflushed_shows,
                       struct observation *observation)
{
    struct bytes text = buffer_bytes(&transcript->text), device = observation->device_text;
    struct buffer host = {0}, all = {0}, unflushed = {0};
    size_t copied = 0; // how much of the text `all` has dealt with; nothing is copied while the two agree
    for (size_t index = 0, from = 0; from < text.size; from = edge_at(transcript, index++)) {
        struct bytes span = {text.data + from, edge_at(transcript, index) - from};
        size_t borne_out = index % 2 ? common_start(span, device) : 0;
        device = (struct bytes){device.data + borne_out, device.size - borne_out};
        if (index % 2 == 0 || !unflushed_shows) {
            buffer_add(&host, span.data + borne_out, span.size - borne_out);
        } else if (borne_out < span.size) {
            buffer_add(&unflushed, span.data + borne_out, span.size - borne_out);
            buffer_add(&all, text.data + copied, from + borne_out - copied);
            copied = from + span.size;
        }
    }
    observation->stdout_text = observation->all_text = text = buffer_take(&transcript->text, arena);
    // Device text still counts if the program kept it from stdout, say by closing that.
    if (copied || device.size) {
        buffer_add(&all, text.data + copied, text.size - copied);
        buffer_add(&all, device.data, device.size);
        observation->all_text = buffer_take(&all, arena);
    }
    observation->host_text = host.size == text.size ? text : buffer_take(&host, arena);
    buffer_free(&host);
    if (unflushed.size)
        observation->unflushed_text = buffer_take(&unflushed, arena);
    transcript_free(transcript);
}

void transcript_free(struct transcript *transcript)
{
    buffer_free(&transcript->text);
    buffer_free(&transcript->edges);
}
