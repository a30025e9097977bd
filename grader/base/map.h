#ifndef WARPGRADE_BASE_MAP_H
#define WARPGRADE_BASE_MAP_H

// A map from keys to pointers. It has no order, so its random seed changes nothing that can be seen.

#include "base/arena.h"

struct map;

struct map *map_new(struct arena *arena);
// NULL when the key is absent.
void *map_find(const struct map *map, struct bytes key);
// Adds the key, with NULL, if it is absent; its bytes must then outlive the map. Valid until the next call.
void **map_slot(struct map *map, struct bytes key);

// The same with an object's address as the key.
void *map_find_object(const struct map *map, const void *object);
void map_set_object(struct map *map, const void *object, void *value);

#endif
