#include "run/places.h"

#include "base/buffer.h"
#include "base/map.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_PLACES = 4096,
    MOST_FRAMES = 24,
    LONGEST_FILE_NAME = 1024,
};

struct entry {
    struct place place;
    uint64_t frames[MOST_FRAMES];
    size_t frame_count;
};

struct places {
    struct arena *arena;
    struct map *numbers; // by the text of the entry
    struct entry *entries;
    size_t count;
};

struct places *places_new(struct arena *arena)
{
    struct places *places = ARENA_NEW(arena, struct places);
    *places = (struct places){.arena = arena, .numbers = map_new(arena)};
    return places;
}

uint32_t places_add(struct places *places, const json_t *place)
{
    const json_t *frames = json_object_get(place, "frames");
    const char *file = json_string_value(json_object_get(place, "file"));
    struct entry entry = {.place.line = (uint32_t)json_get_integer(place, "line")};
    char key[LONGEST_FILE_NAME + 32] = "";
    int size = 0;
    if (file && strlen(file) <= LONGEST_FILE_NAME)
        size = snprintf(key, sizeof key, "%" PRIu32 ":%s", entry.place.line, file);
    for (; !file && entry.frame_count < json_array_size(frames) && entry.frame_count < MOST_FRAMES;
         entry.frame_count++) {
        uint64_t frame = (uint64_t)json_integer_value(json_array_get(frames, entry.frame_count));
        entry.frames[entry.frame_count] = frame;
        size += snprintf(key + size, sizeof key - (size_t)size, " %" PRIx64, frame);
    }
    const uint32_t *known = map_find(places->numbers, bytes_of(key));
    if (known || size == 0 || places->count == MOST_PLACES)
        return known ? *known : 0;
    entry.place.file = arena_strdup(places->arena, file);
    *ARENA_PUSH(places->arena, places->entries, places->count) = entry;
    uint32_t *number = ARENA_NEW(places->arena, uint32_t);
    *map_slot(places->numbers, bytes_of(arena_strdup(places->arena, key))) = number;
    return *number = (uint32_t)places->count;
}

// A return address lies just past its call, and so perhaps on the next line.
struct bytes places_addresses(const struct places *places)
{
    struct buffer text = {0};
    for (size_t i = 0; i < places->count; i++)
        for (size_t frame = 0; frame < places->entries[i].frame_count; frame++)
            buffer_printf(&text, "0x%" PRIx64 "\n", places->entries[i].frames[frame] - 1);
    return buffer_take(&text, places->arena);
}

// nvcc's stubs for a kernel carry the line of its definition, which says nothing about the call.
static bool is_stub(const struct program *program, struct bytes function)
{
    for (size_t i = 0; i < program->resource_count; i++)
        if (bytes_equal(function, bytes_of(program->resources[i].symbol)))
            return true;
    return memmem(function.data, function.size, "__device_stub_", strlen("__device_stub_")) != NULL;
}

// FILE ":" LINE [" (discriminator N)"]
static bool locate(struct arena *arena, const struct program *program, struct bytes text, struct place *place)
{
    char *file = arena_strndup(arena, text.data, text.size), *colon = strrchr(file, ':');
    if (!colon)
        return false;
    *colon = '\0';
    struct place found = {file, (uint32_t)strtoul(colon + 1, NULL, 10), NULL};
    if (found.line == 0 || !program_locate(arena, program, &found))
        return false;
    *place = found;
    return true;
}

// ADDRESS "\n" {FUNCTION "\n" PLACE "\n"}, innermost first
static void take_frame(struct arena *arena, const struct program *program, struct bytes *rest,
                       struct place *place)
{
    struct bytes address, function, line;
    bytes_next_line(rest, &address);
    while ((rest->size < 2 || memcmp(rest->data, "0x", 2) != 0) && bytes_next_line(rest, &function) &&
           bytes_next_line(rest, &line))
        if (!place->file && !is_stub(program, function))
            locate(arena, program, line, place);
}

void places_resolve(struct places *places, const struct program *program, struct bytes lines)
{
    for (size_t i = 0; i < places->count; i++) {
        struct entry *entry = &places->entries[i];
        if (!entry->place.file || !program_locate(places->arena, program, &entry->place))
            entry->place = (struct place){0};
        for (size_t frame = 0; frame < entry->frame_count; frame++)
            take_frame(places->arena, program, &lines, &entry->place);
    }
}

struct place places_get(const struct places *places, uint32_t number)
{
    return number ? places->entries[number - 1].place : (struct place){0};
}
