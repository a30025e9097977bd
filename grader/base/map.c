#include "base/map.h"

#include <stdint.h>
#include <sys/auxv.h>

enum {
    FIRST_CAPACITY = 16
};

struct entry {
    struct bytes key; // no data in an empty entry
    uint64_t hash;
    void *value;
};

struct map {
    struct arena *arena;
    struct entry *entries;
    size_t count, capacity;
    uint64_t seed[2];
};

struct map *map_new(struct arena *arena)
{
    struct map *map = ARENA_NEW(arena, struct map);
    map->arena = arena;
    map->capacity = FIRST_CAPACITY;
    map->entries = ARENA_ARRAY(arena, struct entry, FIRST_CAPACITY);
    // A secret seed keeps hostile text from choosing keys that collide.
    memcpy(map->seed, (const void *)getauxval(AT_RANDOM), sizeof map->seed);
    return map;
}

static uint64_t fold(uint64_t a, uint64_t b)
{
    unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t hash_key(const struct map *map, struct bytes key)
{
    uint64_t hash = map->seed[0] ^ key.size;
    for (size_t at = 0; at < key.size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, key.data + at, key.size - at < sizeof word ? key.size - at : sizeof word);
        hash = fold(hash ^ word, map->seed[1] | 1);
    }
    return fold(hash, UINT64_C(0x9e3779b97f4a7c15));
}

static struct entry *probe(const struct map *map, struct bytes key, uint64_t hash)
{
    for (size_t at = hash;; at++) {
        struct entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->key.data || (entry->hash == hash && bytes_equal(entry->key, key)))
            return entry;
    }
}

static void grow(struct map *map)
{
    const struct entry *old = map->entries;
    size_t old_capacity = map->capacity;
    map->capacity *= 4;
    map->entries = ARENA_ARRAY(map->arena, struct entry, map->capacity);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].key.data)
            *probe(map, old[i].key, old[i].hash) = old[i];
}

void *map_find(const struct map *map, struct bytes key)
{
    return probe(map, key, hash_key(map, key))->value;
}

void **map_slot(struct map *map, struct bytes key)
{
    if (map->count * 3 >= map->capacity * 2)
        grow(map);
    uint64_t hash = hash_key(map, key);
    struct entry *entry = probe(map, key, hash);
    if (!entry->key.data) {
        *entry = (struct entry){key, hash, NULL};
        map->count++;
    }
    return &entry->value;
}

void *map_find_object(const struct map *map, const void *object)
{
    return map_find(map, (struct bytes){(const char *)&object, sizeof object});
}

void map_set_object(struct map *map, const void *object, void *value)
{
    *map_slot(map, arena_bytes(map->arena, &object, sizeof object)) = value;
}
