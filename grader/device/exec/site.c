#include "device/exec/site.h"

#include "base/arena.h"
#include "base/map.h"

struct site_table {
    struct arena *arena;
    struct site *sites;
    size_t count;
    struct map *numbers; // by interned file and line
    struct map *files;
};

struct site_table *site_table_new(struct arena *arena)
{
    struct site_table *table = ARENA_NEW(arena, struct site_table);
    table->arena = arena;
    table->numbers = map_new(arena);
    table->files = map_new(arena);
    *ARENA_PUSH(arena, table->sites, table->count) = (struct site){"", 0};
    return table;
}

static const char *intern_file(struct site_table *table, const char *file)
{
    char *kept = map_find(table->files, bytes_of(file));
    if (!kept) {
        kept = arena_strdup(table->arena, file);
        *map_slot(table->files, bytes_of(kept)) = kept;
    }
    return kept;
}

uint32_t site_intern(struct site_table *table, const char *file, uint32_t line)
{
    if (line == 0)
        return 0;
    struct site site = {intern_file(table, file), line};
    uint64_t key[2] = {(uintptr_t)site.file, line};
    uintptr_t number = (uintptr_t)map_find(table->numbers, (struct bytes){(char *)key, sizeof key});
    if (!number) {
        number = table->count;
        *ARENA_PUSH(table->arena, table->sites, table->count) = site;
        *map_slot(table->numbers, arena_bytes(table->arena, key, sizeof key)) = (void *)number;
    }
    return (uint32_t)number;
}

struct site site_lookup(const struct site_table *table, uint32_t site)
{
    return table->sites[site < table->count ? site : 0];
}
