#ifndef WARPGRADE_DEVICE_SERVER_OBJECTS_H
#define WARPGRADE_DEVICE_SERVER_OBJECTS_H

// What the program's handles name. A handle is never used twice.

#include "device/server/state.h"

enum object_type {
    OBJECT_STREAM,
    OBJECT_EVENT,
    OBJECT_ARRAY,
    OBJECT_TEXTURE,
    OBJECT_GRAPH,
    OBJECT_GRAPH_EXEC,
    OBJECT_CHILD_GRAPH,
    OBJECT_NODE,
    OBJECT_EXEC_NODE,
};

struct objects *objects_new(struct arena *arena);
// Stops the run when there are too many. Removing an object calls `release`, or free() if that is NULL.
uint64_t object_add(struct server *server, enum object_type type, void *object,
                    void (*release)(struct server *, void *));
void *object_find(const struct server *server, enum object_type type, uint64_t handle);
void object_remove(struct server *server, uint64_t handle);
void objects_clear(struct server *server);

#endif
