#include "device/watch/log.h"

#include "base/map.h"

enum {
    MOST_OF_A_KIND = 24, // and as much advice
    MOST_CALLS = 1 << 16,
    MOST_FRAMES = 32,
};

struct logged {
    struct log_entry entry;
    uint32_t id;
    uint64_t sent_count;
};

struct logged_list {
    struct logged *items;
    size_t count;
};

struct backtrace {
    const uint64_t *frames;
    size_t count;
};

struct finding_log {
    struct arena *arena;
    struct site_table *sites;
    bool enabled;
    frame_sender *send;
    void *context;
    struct logged_list lists[FINDING_KIND_COUNT][2]; // by kind, then advice
    uint32_t next_id;
    uint64_t offers;
    struct backtrace *calls;
    size_t call_count;
    struct map *call_numbers; // by the bytes of the frames
};

struct finding_log *finding_log_new(struct site_table *sites, bool enabled, frame_sender *send, void *context)
{
    struct arena *arena = arena_new();
    struct finding_log *log = ARENA_NEW(arena, struct finding_log);
    log->arena = arena;
    log->sites = sites;
    log->enabled = enabled;
    log->send = send;
    log->context = context;
    log->call_numbers = map_new(arena);
    return log;
}

void finding_log_free(struct finding_log *log)
{
    if (!log)
        return;
    finding_log_flush(log);
    arena_free(log->arena);
}

struct site_table *finding_log_sites(const struct finding_log *log)
{
    return log->sites;
}

uint32_t finding_log_call(struct finding_log *log, const uint64_t *frames, size_t count)
{
    if (count == 0)
        return 0;
    count = count < MOST_FRAMES ? count : MOST_FRAMES;
    struct bytes key = {(const char *)frames, count * sizeof *frames};
    const uint32_t *known = map_find(log->call_numbers, key);
    if (known || log->call_count == MOST_CALLS)
        return known ? *known : 0;
    const uint64_t *kept = memcpy(arena_alloc(log->arena, key.size), frames, key.size);
    *ARENA_PUSH(log->arena, log->calls, log->call_count) = (struct backtrace){kept, count};
    uint32_t *number = ARENA_NEW(log->arena, uint32_t);
    *map_slot(log->call_numbers, (struct bytes){(const char *)kept, key.size}) = number;
    return *number = (uint32_t)log->call_count;
}

json_t *finding_log_place(const struct finding_log *log, struct code_location location)
{
    if (location.site) {
        struct site site = site_lookup(log->sites, location.site);
        return json_pack("{s:o, s:I}", "file", json_text(site.file), "line", (json_int_t)site.line);
    }
    if (location.call == 0 || location.call > log->call_count)
        return json_null();
    const struct backtrace *backtrace = &log->calls[location.call - 1];
    json_t *frames = json_array();
    for (size_t i = 0; i < backtrace->count; i++)
        json_array_append_new(frames, json_integer((json_int_t)backtrace->frames[i]));
    return json_pack("{s:o}", "frames", frames);
}

uint32_t finding_log_line(const struct finding_log *log, uint32_t site)
{
    return site ? site_lookup(log->sites, site).line : 0;
}

void finding_log_send(struct finding_log *log, enum frame_kind kind, json_t *payload)
{
    struct arena *arena = arena_new();
    log->send(log->context, kind, json_format(arena, payload, false));
    arena_free(arena);
}

static json_t *triple_to_json(const uint32_t triple[3])
{
    return json_pack("[I, I, I]", (json_int_t)triple[0], (json_int_t)triple[1], (json_int_t)triple[2]);
}

static void send_finding(struct finding_log *log, struct logged *logged)
{
    const struct log_entry *entry = &logged->entry;
    json_t *json = json_object();
    json_object_set_new(json, "id", json_integer(logged->id));
    json_object_set_new(json, "kind", json_text(finding_kind_name(entry->kind)));
    json_object_set_new(json, "advice", json_boolean(entry->advice));
    json_object_set_new(json, "place", finding_log_place(log, entry->place));
    json_object_set_new(json, "message", json_text(entry->message));
    json_object_set_new(json, "remedy", json_text(entry->remedy));
    json_object_set_new(json, "other", finding_log_place(log, entry->other));
    json_object_set_new(json, "other_label", json_text(entry->other_label));
    json_object_set_new(json, "kernel", json_text(entry->kernel));
    if (entry->has_thread) {
        json_object_set_new(json, "block", triple_to_json(entry->block));
        json_object_set_new(json, "thread", triple_to_json(entry->thread));
    }
    if (entry->has_other_thread) {
        json_object_set_new(json, "other_block", triple_to_json(entry->other_block));
        json_object_set_new(json, "other_thread", triple_to_json(entry->other_thread));
    }
    if (entry->launch)
        json_object_set_new(json, "launch", json_integer(entry->launch));
    json_object_set_new(json, "count", json_integer((json_int_t)entry->count));
    finding_log_send(log, FRAME_FINDING, json);
    logged->sent_count = entry->count;
}

uint64_t finding_log_offers(const struct finding_log *log)
{
    return log->offers;
}

bool finding_log_repeat(struct finding_log *log, const struct log_entry *entry)
{
    log->offers++;
    if (!log->enabled)
        return true;
    struct logged_list *list = &log->lists[entry->kind][entry->advice];
    for (size_t i = 0; i < list->count; i++) {
        struct logged *logged = &list->items[i];
        if (logged->entry.place.site != entry->place.site || logged->entry.place.call != entry->place.call ||
            logged->entry.variant != entry->variant)
            continue;
        logged->entry.count += entry->count ? entry->count : 1;
        if (logged->entry.count / 2 >= logged->sent_count)
            send_finding(log, logged);
        return true;
    }
    return list->count == MOST_OF_A_KIND;
}

void finding_log_add(struct finding_log *log, const struct log_entry *entry)
{
    if (finding_log_repeat(log, entry))
        return;
    struct logged_list *list = &log->lists[entry->kind][entry->advice];
    struct logged *logged = ARENA_PUSH(log->arena, list->items, list->count);
    logged->id = log->next_id++;
    logged->entry = *entry;
    logged->entry.count = entry->count ? entry->count : 1;
    logged->entry.message = arena_strdup(log->arena, entry->message);
    logged->entry.remedy = arena_strdup(log->arena, entry->remedy);
    logged->entry.other_label = arena_strdup(log->arena, entry->other_label);
    logged->entry.kernel = arena_strdup(log->arena, entry->kernel);
    send_finding(log, logged);
}

bool finding_log_has(const struct finding_log *log, enum finding_kind kind)
{
    return log->lists[kind][false].count > 0;
}

bool finding_log_is_clean(const struct finding_log *log)
{
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (finding_log_has(log, kind))
            return false;
    return true;
}

void finding_log_flush(struct finding_log *log)
{
    for (size_t kind = 0; kind < FINDING_KIND_COUNT; kind++)
        for (size_t advice = 0; advice < 2; advice++) {
            struct logged_list *list = &log->lists[kind][advice];
            for (size_t i = 0; i < list->count; i++)
                if (list->items[i].sent_count != list->items[i].entry.count)
                    send_finding(log, &list->items[i]);
        }
}
