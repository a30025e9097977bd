// Handles rise by one, so the table stays sorted and a stale handle never names a newer object.
#include "device/server/objects.h"

#include "device/server/reporter.h"

#include <stdlib.h>

#define FIRST_HANDLE UINT64_C(0x1f0000000000)
#define MOST_OBJECTS 500000

struct entry {
    uint64_t handle;
    enum object_type type;
    void *object; // NULL once removed
    void (*release)(struct server *, void *);
};

struct objects {
    struct buffer entries;
    size_t live;
    uint64_t last_handle;
};

static void release(void *objects)
{
    buffer_free(&((struct objects *)objects)->entries);
}

struct objects *objects_new(struct arena *arena)
{
    struct objects *objects = ARENA_NEW(arena, struct objects);
    objects->last_handle = FIRST_HANDLE;
    arena_defer(arena, release, objects);
    return objects;
}

static struct entry *entries_of(const struct objects *objects, size_t *count)
{
    *count = objects->entries.size / sizeof(struct entry);
    return (struct entry *)(void *)objects->entries.data;
}

static int compare_handle(const void *handle, const void *entry)
{
    uint64_t a = *(const uint64_t *)handle, b = ((const struct entry *)entry)->handle;
    return (a > b) - (a < b);
}

static struct entry *entry_of(const struct objects *objects, uint64_t handle)
{
    size_t count;
    struct entry *entries = entries_of(objects, &count);
    return count ? bsearch(&handle, entries, count, sizeof *entries, compare_handle) : NULL;
}

static void compact(struct objects *objects)
{
    size_t count, kept = 0;
    struct entry *entries = entries_of(objects, &count);
    if (count < 2 * objects->live + 64)
        return;
    for (size_t i = 0; i < count; i++)
        if (entries[i].object)
            entries[kept++] = entries[i];
    buffer_resize(&objects->entries, kept * sizeof *entries);
}

uint64_t object_add(struct server *server, enum object_type type, void *object,
                    void (*release_object)(struct server *, void *))
{
    struct objects *objects = server->objects;
    if (objects->live == MOST_OBJECTS)
        reporter_stop(
            server, "memory-limit", (struct code_location){0},
            "The program holds more than the limit of %d streams, events, textures and graph nodes.",
            MOST_OBJECTS);
    compact(objects);
    struct entry entry = {objects->last_handle += 16, type, object, release_object};
    buffer_add(&objects->entries, &entry, sizeof entry);
    objects->live++;
    return entry.handle;
}

void *object_find(const struct server *server, enum object_type type, uint64_t handle)
{
    const struct entry *entry = entry_of(server->objects, handle);
    return entry && entry->type == type ? entry->object : NULL;
}

void object_remove(struct server *server, uint64_t handle)
{
    struct entry *entry = entry_of(server->objects, handle);
    if (!entry || !entry->object)
        return;
    void *object = entry->object;
    entry->object = NULL;
    server->objects->live--;
    if (entry->release)
        entry->release(server, object);
    else
        free(object);
}

void objects_clear(struct server *server)
{
    size_t count;
    const struct entry *entries = entries_of(server->objects, &count);
    for (size_t i = 0; i < count; i++)
        object_remove(server, entries[i].handle);
}
