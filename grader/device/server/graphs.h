#ifndef WARPGRADE_DEVICE_SERVER_GRAPHS_H
#define WARPGRADE_DEVICE_SERVER_GRAPHS_H

#include "device/server/work.h"

struct graph_node {
    uint64_t handle;     // that the program knows it by
    uint64_t own_handle; // which counts towards the limit on objects
    struct work work;
    struct buffer after; // indexes of nodes
};

struct graph {
    uint64_t handle;
    struct graph_node **nodes;
    size_t node_count;
    struct arena *arena;
    // While it is captured:
    struct stream *origin;
    enum capture_mode mode;
    uint32_t thread;
    bool spoilt;
};

// Takes over the work's data. The node's handle is the call's first result.
enum cuda_error graph_add_node(struct server *server, struct exchange *call, struct graph *graph,
                               struct work work, const struct buffer *after);
// Whether each of the nodes in `wanted` is among those in `frontier` or comes before one of them.
bool graph_reaches(const struct graph *graph, const struct buffer *frontier, const struct buffer *wanted);

#endif
