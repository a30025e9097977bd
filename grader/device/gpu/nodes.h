#ifndef WARPGRADE_DEVICE_GPU_NODES_H
#define WARPGRADE_DEVICE_GPU_NODES_H

// An op as a node of the driver's graph.

#include "device/gpu/driver.h"

// Where a new node goes: into the graph, after these nodes.
struct node_place {
    void *graph;
    void *const *after;
    size_t count;
};

// A copy's two sides, or a memset's one. NULL is the program's own memory.
struct copy_memory {
    struct allocation *to, *from;
};

// Each gives NULL on failure, which it has dealt with. A memset of several slices makes several nodes in a
// row.
void *node_for_launch(struct server *server, struct node_place place, const struct queued_op *op);
void *node_for_copy(struct server *server, struct node_place place, const struct copy_work *copy,
                    struct copy_memory memory);
void *node_for_memset(struct server *server, struct node_place place, const struct copy_work *fill,
                      const struct allocation *to);

// The driver copies to and from memory that it has not pinned only while its caller waits.
void copy_while_waiting(struct server *server, const struct copy_work *copy, struct copy_memory memory);

// Reads enough other memory to push everything out of the L2 cache.
struct cache_sweep {
    void *function;
    gpu_address memory;
    uint32_t blocks;
};

void cache_sweep_prepare(struct server *server, struct cache_sweep *sweep);
void *node_for_cache_sweep(struct server *server, struct node_place place, struct cache_sweep *sweep);

#endif
