#ifndef WARPGRADE_DEVICE_SERVER_GRAPHS_H
#define WARPGRADE_DEVICE_SERVER_GRAPHS_H

#include "device/server/work.h"

// As cudaGraphNodeType.
enum node_type {
    NODE_KERNEL,
    NODE_COPY,
    NODE_FILL,
    NODE_HOST,
    NODE_GRAPH,
    NODE_EMPTY,
    NODE_ALLOCATION = 10,
    NODE_FREE,
};

struct graph_node {
    uint64_t handle;     // that the program knows it by
    uint64_t own_handle; // which counts towards the limit on objects
    struct work work;
    struct buffer after; // indexes of nodes
    uint64_t child;      // the handle of a NODE_GRAPH's own copy of its graph
};

struct graph {
    uint64_t handle;
    struct graph_node **nodes;
    size_t node_count;
    struct arena *arena;
    unsigned depth; // of the graphs within it
    // While it is captured:
    struct stream *origin;
    enum capture_mode mode;
    uint32_t thread;
    bool spoilt;
};

// The work of a node that itself does nothing.
struct work graph_marker(const struct exchange *call, enum node_type type);
// Takes over the work's data. The node's handle is the call's first result.
enum cuda_error graph_add_node(struct server *server, struct exchange *call, struct graph *graph,
                               struct work work, const struct buffer *after);
// Whether each of the nodes in `wanted` is among those in `frontier` or comes before one of them.
bool graph_reaches(const struct graph *graph, const struct buffer *frontier, const struct buffer *wanted);

#endif
