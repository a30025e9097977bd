// Graphs, built by capture or node by node. A launch queues the nodes on its stream, one after another, in an
// order that respects the edges.
#include "device/server/graphs.h"

#include "device/server/kernels.h"
#include "device/server/objects.h"
#include "device/server/reporter.h"
#include "device/server/streams.h"

#include <stdlib.h>

#define MOST_NODES 32768
#define MOST_DEPTH 16
#define MOST_EDGES_INTO_NODE 4096

enum capture_status {
    CAPTURE_NONE,
    CAPTURE_ACTIVE,
    CAPTURE_INVALIDATED,
};

// As cudaGraphExecUpdateResult.
enum update_result {
    UPDATE_SUCCESS,
    UPDATE_TOPOLOGY_CHANGED = 2,
    UPDATE_NODE_TYPE_CHANGED,
};

static void release_graph(struct server *server, void *object)
{
    struct graph *graph = object;
    streams_end_capture(server, graph, NULL);
    for (size_t i = 0; i < graph->node_count; i++) {
        object_remove(server, graph->nodes[i]->own_handle);
        object_remove(server, graph->nodes[i]->child);
        buffer_free(&graph->nodes[i]->work.data);
        buffer_free(&graph->nodes[i]->after);
    }
    arena_free(graph->arena);
}

static void keep_graph(struct server *server, void *graph)
{
    (void)server;
    (void)graph;
}

static struct graph *new_graph(struct server *server, enum object_type type)
{
    struct arena *arena = arena_new();
    struct graph *graph = ARENA_NEW(arena, struct graph);
    graph->arena = arena;
    graph->handle = object_add(server, type, graph, release_graph);
    return graph;
}

static struct buffer duplicate(const struct buffer *buffer)
{
    struct buffer copy = {0};
    if (buffer->size)
        buffer_add(&copy, buffer->data, buffer->size);
    return copy;
}

static struct work duplicate_work(const struct work *work)
{
    struct work copy = *work;
    copy.data = duplicate(&work->data);
    return copy;
}

// A node's handle names its graph. A node of an instantiated graph keeps the handle of its original.
static void append(struct server *server, struct graph *graph, struct work work, const struct buffer *after,
                   uint64_t handle)
{
    struct graph_node *node = ARENA_NEW(graph->arena, struct graph_node);
    uint64_t own_handle = object_add(server, handle ? OBJECT_EXEC_NODE : OBJECT_NODE, graph, keep_graph);
    *node = (struct graph_node){handle ? handle : own_handle, own_handle, work, duplicate(after), 0};
    *ARENA_PUSH(graph->arena, graph->nodes, graph->node_count) = node;
}

// `node_count` if there is none. Handles rise with the index.
static size_t index_of(const struct graph *graph, uint64_t handle)
{
    size_t low = 0, high = graph->node_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (graph->nodes[middle]->handle < handle)
            low = middle + 1;
        else
            high = middle;
    }
    return low < graph->node_count && graph->nodes[low]->handle == handle ? low : graph->node_count;
}

struct work graph_marker(const struct exchange *call, enum node_type type)
{
    struct work work = work_for(call, WORK_NOTHING);
    work.target = type;
    return work;
}

static enum node_type type_of(const struct work *work)
{
    static const enum node_type types[] = {
        [WORK_LAUNCH] = NODE_KERNEL, [WORK_COPY] = NODE_COPY,     [WORK_FILL] = NODE_FILL,
        [WORK_CALLBACK] = NODE_HOST, [WORK_NOTHING] = NODE_EMPTY, [WORK_LIBRARY] = NODE_KERNEL};
    return work->kind == WORK_NOTHING && work->target ? (enum node_type)work->target : types[work->kind];
}

// NULL unless it is a NODE_GRAPH.
static struct graph *child_of(const struct server *server, const struct graph_node *node)
{
    return object_find(server, OBJECT_CHILD_GRAPH, node->child);
}

enum cuda_error graph_add_node(struct server *server, struct exchange *call, struct graph *graph,
                               struct work work, const struct buffer *after)
{
    if (graph->node_count == MOST_NODES) {
        buffer_free(&work.data);
        return reporter_stop(server, "memory-limit", (struct code_location){.call = call->place},
                             "A graph has more than the limit of %d nodes.", MOST_NODES);
    }
    append(server, graph, work, after, 0);
    call->reply.values[0] = graph->nodes[graph->node_count - 1]->handle;
    return cudaSuccess;
}

bool graph_reaches(const struct graph *graph, const struct buffer *frontier, const struct buffer *wanted)
{
    bool *reached = server_allocate(graph->node_count);
    for (size_t i = 0; i < numbers_count(frontier); i++)
        reached[numbers_of(frontier)[i]] = true;
    // A captured node only follows earlier ones.
    for (size_t node = graph->node_count; node-- > 0;)
        for (size_t i = 0; reached[node] && i < numbers_count(&graph->nodes[node]->after); i++)
            reached[numbers_of(&graph->nodes[node]->after)[i]] = true;
    bool all = true;
    for (size_t i = 0; i < numbers_count(wanted); i++)
        all = all && reached[numbers_of(wanted)[i]];
    free(reached);
    return all;
}

// Indexes of the nodes, each after all that it follows. It is short of some if there is a cycle.
static struct buffer running_order(const struct graph *graph)
{
    enum {
        UNSEEN,
        OPEN,
        PLACED
    };
    struct buffer order = {0}, path = {0};
    unsigned char *states = server_allocate(graph->node_count);
    size_t *edges_seen = server_allocate(graph->node_count * sizeof *edges_seen);
    bool cyclic = false;
    for (size_t root = 0; root < graph->node_count && !cyclic; root++) {
        if (states[root] == UNSEEN)
            numbers_add(&path, root);
        while (path.size && !cyclic) {
            uint64_t node = numbers_of(&path)[numbers_count(&path) - 1];
            const struct buffer *after = &graph->nodes[node]->after;
            states[node] = OPEN;
            if (edges_seen[node] == numbers_count(after)) {
                states[node] = PLACED;
                numbers_add(&order, node);
                buffer_resize(&path, path.size - sizeof node);
                continue;
            }
            uint64_t earlier = numbers_of(after)[edges_seen[node]++];
            cyclic = states[earlier] == OPEN;
            if (states[earlier] == UNSEEN)
                numbers_add(&path, earlier);
        }
    }
    free(states);
    free(edges_seen);
    buffer_free(&path);
    return order;
}

// Arguments: the mode.
enum cuda_error capture_begin(struct server *server, struct exchange *call)
{
    struct stream *stream = call->stream;
    if (call->arguments[0] > CAPTURE_RELAXED)
        return cudaErrorInvalidValue;
    if (!stream->handle && !stream->thread)
        return cudaErrorStreamCaptureUnsupported;
    if (stream->capture)
        return cudaErrorIllegalState;
    struct graph *graph = stream->capture = new_graph(server, OBJECT_GRAPH);
    graph->origin = stream;
    graph->mode = (enum capture_mode)call->arguments[0];
    graph->thread = call->thread;
    buffer_resize(&stream->frontier, 0);
    return cudaSuccess;
}

enum cuda_error capture_end(struct server *server, struct exchange *call)
{
    struct graph *graph = call->stream->capture;
    if (!graph)
        return cudaErrorIllegalState;
    if (graph->origin != call->stream) {
        graph->spoilt = true;
        return cudaErrorStreamCaptureUnmatched;
    }
    bool joined = streams_end_capture(server, graph, call->stream), spoilt = graph->spoilt;
    if (joined && !spoilt) {
        call->reply.values[0] = graph->handle;
        return cudaSuccess;
    }
    object_remove(server, graph->handle);
    return spoilt ? cudaErrorStreamCaptureInvalidated : cudaErrorStreamCaptureUnjoined;
}

// Results: the status and the graph. Tail: the nodes that the next one will follow.
enum cuda_error capture_describe(struct server *server, struct exchange *call)
{
    (void)server;
    const struct graph *graph = call->stream->capture;
    call->reply.values[0] = !graph ? CAPTURE_NONE : graph->spoilt ? CAPTURE_INVALIDATED : CAPTURE_ACTIVE;
    call->reply.values[1] = graph ? graph->handle : 0;
    for (size_t i = 0; graph && i < numbers_count(&call->stream->frontier); i++)
        numbers_add(&call->reply_tail, graph->nodes[numbers_of(&call->stream->frontier)[i]]->handle);
    return cudaSuccess;
}

enum cuda_error graph_create(struct server *server, struct exchange *call)
{
    call->reply.values[0] = new_graph(server, OBJECT_GRAPH)->handle;
    return cudaSuccess;
}

enum cuda_error graph_add_empty(struct server *server, struct exchange *call)
{
    return stream_submit(server, call, work_for(call, WORK_NOTHING), NULL);
}

// From here on, the first argument is a graph.
enum cuda_error graph_destroy(struct server *server, struct exchange *call)
{
    enum object_type type = call->id == CALL_cudaGraphDestroy ? OBJECT_GRAPH : OBJECT_GRAPH_EXEC;
    const struct graph *graph = object_find(server, type, call->arguments[0]);
    if (!graph || graph->origin)
        return graph ? cudaErrorIllegalState : cudaErrorInvalidValue;
    object_remove(server, call->arguments[0]);
    return cudaSuccess;
}

static uint64_t copy_graph(struct server *server, const struct graph *original, enum object_type type)
{
    struct graph *copy = new_graph(server, type);
    copy->depth = original->depth;
    for (size_t i = 0; i < original->node_count && !server->stopped; i++) {
        const struct graph_node *node = original->nodes[i];
        const struct graph *child = child_of(server, node);
        append(server, copy, duplicate_work(&node->work), &node->after,
               type == OBJECT_GRAPH ? 0 : node->handle);
        copy->nodes[i]->child = child ? copy_graph(server, child, OBJECT_CHILD_GRAPH) : 0;
    }
    return copy->handle;
}

static bool is_cyclic(const struct graph *graph)
{
    struct buffer order = running_order(graph);
    bool cyclic = numbers_count(&order) < graph->node_count;
    buffer_free(&order);
    return cyclic;
}

enum cuda_error graph_clone(struct server *server, struct exchange *call)
{
    const struct graph *graph = object_find(server, OBJECT_GRAPH, call->arguments[0]);
    if (!graph)
        return cudaErrorInvalidValue;
    call->reply.values[0] = copy_graph(server, graph, OBJECT_GRAPH);
    return cudaSuccess;
}

enum cuda_error graph_instantiate(struct server *server, struct exchange *call)
{
    const struct graph *graph = object_find(server, OBJECT_GRAPH, call->arguments[0]);
    if (!graph || is_cyclic(graph))
        return cudaErrorInvalidValue;
    call->reply.values[0] = copy_graph(server, graph, OBJECT_GRAPH_EXEC);
    return cudaSuccess;
}

enum cuda_error graph_add_child(struct server *server, struct exchange *call)
{
    struct graph *parent = call->graph;
    const struct graph *child = object_find(server, OBJECT_GRAPH, call->arguments[0]);
    if (!child || child == parent || is_cyclic(child))
        return cudaErrorInvalidValue;
    if (child->depth == MOST_DEPTH)
        return reporter_unsupported(
            server, (struct code_location){.call = call->place},
            arena_printf(server->arena, "graphs nested more than %d deep", MOST_DEPTH));
    enum cuda_error error = stream_submit(server, call, graph_marker(call, NODE_GRAPH), NULL);
    if (!error) {
        parent->nodes[parent->node_count - 1]->child = copy_graph(server, child, OBJECT_CHILD_GRAPH);
        parent->depth = parent->depth > child->depth ? parent->depth : child->depth + 1;
    }
    return error;
}

// Tail: the edges.
enum cuda_error graph_link(struct server *server, struct exchange *call)
{
    struct graph *graph = object_find(server, OBJECT_GRAPH, call->arguments[0]);
    if (!graph)
        return cudaErrorInvalidValue;
    struct graph_edge edge;
    for (size_t at = 0; at + sizeof edge <= call->tail.size; at += sizeof edge) {
        memcpy(&edge, call->tail.data + at, sizeof edge);
        size_t from = index_of(graph, edge.from), to = index_of(graph, edge.to);
        if (from == graph->node_count || to == graph->node_count || from == to)
            return cudaErrorInvalidValue;
        struct buffer *after = &graph->nodes[to]->after;
        for (size_t i = 0; i < numbers_count(after); i++)
            if (numbers_of(after)[i] == from || i == MOST_EDGES_INTO_NODE)
                return cudaErrorInvalidValue;
        numbers_add(after, from);
    }
    return cudaSuccess;
}

enum cuda_error graph_list_nodes(struct server *server, struct exchange *call)
{
    const struct graph *graph = object_find(server, OBJECT_GRAPH, call->arguments[0]);
    for (size_t i = 0; graph && i < graph->node_count; i++)
        if (call->id == CALL_cudaGraphGetNodes || graph->nodes[i]->after.size == 0)
            numbers_add(&call->reply_tail, graph->nodes[i]->handle);
    return graph ? cudaSuccess : cudaErrorInvalidValue;
}

enum cuda_error graph_list_edges(struct server *server, struct exchange *call)
{
    const struct graph *graph = object_find(server, OBJECT_GRAPH, call->arguments[0]);
    for (size_t i = 0; graph && i < graph->node_count; i++) {
        const struct graph_node *node = graph->nodes[i];
        for (size_t k = 0; k < numbers_count(&node->after); k++) {
            struct graph_edge edge = {graph->nodes[numbers_of(&node->after)[k]]->handle, node->handle};
            buffer_add(&call->reply_tail, &edge, sizeof edge);
        }
    }
    return graph ? cudaSuccess : cudaErrorInvalidValue;
}

static const struct work *work_of_node(const struct server *server, uint64_t handle)
{
    const struct graph *graph = object_find(server, OBJECT_NODE, handle);
    return graph ? &graph->nodes[index_of(graph, handle)]->work : NULL;
}

// Arguments: a node. Result: its cudaGraphNodeType.
enum cuda_error graph_node_type(struct server *server, struct exchange *call)
{
    const struct work *work = work_of_node(server, call->arguments[0]);
    if (!work)
        return cudaErrorInvalidValue;
    call->reply.values[0] = type_of(work);
    return cudaSuccess;
}

// Arguments: a node. The reply's tail is that of the request that made it.
enum cuda_error graph_describe_launch(struct server *server, struct exchange *call)
{
    const struct work *work = work_of_node(server, call->arguments[0]);
    if (!work || work->kind != WORK_LAUNCH)
        return cudaErrorInvalidValue;
    struct launch_request request = {.kernel = work->launch.kernel->handle,
                                     .shared_bytes = work->launch.shared_bytes};
    memcpy(request.grid, work->launch.grid, sizeof request.grid);
    memcpy(request.block, work->launch.block, sizeof request.block);
    buffer_add(&call->reply_tail, &request, sizeof request);
    buffer_add(&call->reply_tail, work->data.data, work->data.size);
    return cudaSuccess;
}

static void replace_work(struct graph_node *node, const struct work *work)
{
    struct work copy = duplicate_work(work);
    buffer_free(&node->work.data);
    node->work = copy;
}

// Arguments: an instantiated graph or 0, a node, and a draft graph whose one node has the new work. The draft
// is destroyed.
enum cuda_error graph_replace_node(struct server *server, struct exchange *call)
{
    struct graph *graph = call->arguments[0] ? object_find(server, OBJECT_GRAPH_EXEC, call->arguments[0])
                                             : object_find(server, OBJECT_NODE, call->arguments[1]);
    const struct graph *draft = object_find(server, OBJECT_GRAPH, call->arguments[2]);
    if (!draft)
        return cudaErrorInvalidValue;
    size_t index = graph ? index_of(graph, call->arguments[1]) : 0;
    bool fits = graph && index < graph->node_count && draft->node_count == 1 &&
                graph->nodes[index]->work.kind == WORK_LAUNCH && draft->nodes[0]->work.kind == WORK_LAUNCH;
    if (fits)
        replace_work(graph->nodes[index], &draft->nodes[0]->work);
    object_remove(server, draft->handle);
    return fits ? cudaSuccess : cudaErrorInvalidValue;
}

static enum update_result compare_graphs(const struct server *server, const struct graph *a,
                                         const struct graph *b)
{
    if (a->node_count != b->node_count)
        return UPDATE_TOPOLOGY_CHANGED;
    for (size_t i = 0; i < a->node_count; i++) {
        if (!bytes_equal(buffer_bytes(&a->nodes[i]->after), buffer_bytes(&b->nodes[i]->after)))
            return UPDATE_TOPOLOGY_CHANGED;
        if (type_of(&a->nodes[i]->work) != type_of(&b->nodes[i]->work))
            return UPDATE_NODE_TYPE_CHANGED;
        const struct graph *child = child_of(server, a->nodes[i]);
        enum update_result result =
            child ? compare_graphs(server, child, child_of(server, b->nodes[i])) : UPDATE_SUCCESS;
        if (result != UPDATE_SUCCESS)
            return result;
    }
    return UPDATE_SUCCESS;
}

static void replace_all_work(const struct server *server, struct graph *instance, const struct graph *graph)
{
    for (size_t i = 0; i < graph->node_count; i++) {
        replace_work(instance->nodes[i], &graph->nodes[i]->work);
        struct graph *child = child_of(server, instance->nodes[i]);
        if (child)
            replace_all_work(server, child, child_of(server, graph->nodes[i]));
    }
}

// Arguments: an instantiated graph and a graph. Result: an update_result.
enum cuda_error graph_update(struct server *server, struct exchange *call)
{
    struct graph *instance = object_find(server, OBJECT_GRAPH_EXEC, call->arguments[0]);
    const struct graph *graph = object_find(server, OBJECT_GRAPH, call->arguments[1]);
    if (!instance || !graph)
        return cudaErrorInvalidValue;
    call->reply.values[0] = compare_graphs(server, instance, graph);
    if (call->reply.values[0] != UPDATE_SUCCESS)
        return cudaErrorGraphExecUpdateFailure;
    replace_all_work(server, instance, graph);
    return cudaSuccess;
}

static enum cuda_error submit_nodes(struct server *server, struct exchange *call, const struct graph *graph)
{
    struct buffer order = running_order(graph);
    enum cuda_error error = cudaSuccess;
    for (size_t i = 0; i < numbers_count(&order) && !error && !server->stopped; i++) {
        const struct graph_node *node = graph->nodes[numbers_of(&order)[i]];
        const struct graph *child = child_of(server, node);
        error = child ? submit_nodes(server, call, child)
                      : stream_submit(server, call, duplicate_work(&node->work), NULL);
    }
    buffer_free(&order);
    return error;
}

enum cuda_error graph_launch(struct server *server, struct exchange *call)
{
    const struct graph *graph = object_find(server, OBJECT_GRAPH_EXEC, call->arguments[0]);
    return graph ? submit_nodes(server, call, graph) : cudaErrorInvalidValue;
}
