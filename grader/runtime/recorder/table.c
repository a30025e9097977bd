// Open addressing. Nothing is removed: a handle that the runtime hands out again just overwrites its entry.

#include "runtime/recorder/recorder.h"

struct table_slot {
    const void *key;
    void *value;
    bool used;
};

static struct table_slot *find(const struct address_table *table, const void *key)
{
    size_t at = (size_t)(((uint64_t)(word)key * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & (table->capacity - 1);
    while (table->slots[at].used && table->slots[at].key != key)
        at = (at + 1) & (table->capacity - 1);
    return &table->slots[at];
}

void *table_get(const struct address_table *table, const void *key)
{
    return table->capacity ? find(table, key)->value : NULL;
}

void **table_slot(struct address_table *table, const void *key)
{
    if (2 * table->count >= table->capacity) {
        struct address_table grown = {.count = table->count,
                                      .capacity = table->capacity ? 2 * table->capacity : 32};
        grown.slots = ARENA_ARRAY(recorder.arena, struct table_slot, grown.capacity);
        for (size_t i = 0; i < table->capacity; i++)
            if (table->slots[i].used)
                *find(&grown, table->slots[i].key) = table->slots[i];
        *table = grown;
    }
    struct table_slot *slot = find(table, key);
    table->count += !slot->used;
    slot->key = key;
    slot->used = true;
    return &slot->value;
}
