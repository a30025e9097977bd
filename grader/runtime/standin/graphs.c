// Graphs. A node is made by the request that would queue its work, with the graph in place of a stream.
#include "runtime/standin/standin.h"

// sizeof(cudaGraphEdgeData)
#define EDGE_DATA_SIZE 8

// cudaKernelNodeParams
struct kernel_node {
    const void *function;
    struct dim3 grid, block;
    unsigned shared_bytes;
    void **arguments, **extra;
};

// cudaMemsetParams
struct memset_node {
    void *to;
    size_t pitch;
    unsigned value, value_size;
    size_t width, height;
};

// cudaHostNodeParams
struct host_node {
    const void *function;
    void *argument;
};

// cudaMemAllocNodeParams
struct allocation_node {
    char pool_and_access[104];
    size_t size;
    uint64_t address;
};

// cudaGraphExecUpdateResultInfo
struct update_info {
    int result;
    uint64_t node, from_node;
};

// What every cudaGraphAdd...Node begins with.
struct placement {
    uint64_t *node;
    uint64_t graph;
    const uint64_t *after;
    size_t after_count;
};

static _Thread_local int capture_mode;

bool graphs_capture_is_relaxed(void)
{
    return capture_mode == CAPTURE_RELAXED;
}

// CUDA 13 gave each call that deals in edges a parameter for their data.
static bool has_edge_data(void)
{
    return standin_cudart_version() >= 13000;
}

// `to` has one node for each edge, or the same for all when `to_step` is 0.
static int link_nodes(struct caller caller, uint64_t graph, const uint64_t *from, const uint64_t *to,
                      size_t to_step, size_t count)
{
    if ((count && (!from || !to)) || count > REQUEST_MOST_TAIL / sizeof(struct graph_edge))
        return cudaErrorInvalidValue;
    struct buffer edges = {0};
    for (size_t i = 0; i < count; i++)
        buffer_add(&edges, &(struct graph_edge){from[i], to[i * to_step]}, sizeof(struct graph_edge));
    int error = ASK(caller, .arguments = {graph}, .tail = buffer_bytes(&edges)).error;
    buffer_free(&edges);
    return error;
}

static int place(struct placement where, struct device_reply made)
{
    int error = GIVE(where.node, 0, made);
    return error ? error
                 : link_nodes(internal(CALL_link_nodes), where.graph, where.after, where.node, 0,
                              where.after_count);
}

static struct device_reply make_kernel_node(struct caller caller, uint64_t graph,
                                            const struct kernel_node *node)
{
    if (!node)
        return (struct device_reply){.error = cudaErrorInvalidValue};
    return launches_submit(caller, node->function,
                           (struct launch_shape){node->grid, node->block, node->shared_bytes, graph},
                           node->arguments);
}

static struct device_reply make_memset_node(struct caller caller, uint64_t graph,
                                            const struct memset_node *node)
{
    if (!node)
        return (struct device_reply){.error = cudaErrorInvalidValue};
    struct copy_request request = {.to = {.address = address_of(node->to), .pitch = node->pitch},
                                   .width = node->width,
                                   .height = node->height,
                                   .depth = 1,
                                   .shape = node->height == 1 ? COPY_LINEAR : COPY_2D,
                                   .value = node->value,
                                   .value_size = node->value_size};
    return ASK(caller, .stream = graph, .tail = {(const char *)&request, sizeof request});
}

static struct device_reply make_host_node(struct caller caller, uint64_t graph, const struct host_node *node)
{
    if (!node)
        return (struct device_reply){.error = cudaErrorInvalidValue};
    return ASK(caller, .stream = graph,
               .arguments = {address_of(node->function), address_of(node->argument)});
}

static struct device_reply make_allocation_node(struct caller caller, uint64_t graph,
                                                struct allocation_node *node)
{
    if (!node || !node->size)
        return (struct device_reply){.error = cudaErrorInvalidValue};
    struct device_reply made = ASK(caller, .stream = graph, .arguments = {node->size});
    node->address = made.values[0];
    made.values[0] = made.values[1];
    return made;
}

static int change_kernel_node(struct caller caller, uint64_t instance, uint64_t handle,
                              const struct kernel_node *node)
{
    struct device_reply draft = ASK(internal(CALL_draft_graph), 0);
    if (draft.error)
        return draft.error;
    int error = make_kernel_node(caller, draft.values[0], node).error;
    int replacing = ASK(internal(CALL_replace_node), .arguments = {instance, handle, draft.values[0]}).error;
    return error ? error : replacing;
}

// The arguments must last as long as the node, whose end is not seen here, so they are never freed.
static int read_kernel_node(struct caller caller, uint64_t handle, struct kernel_node *node)
{
    struct buffer reply = {0};
    int error = node ? ASK(caller, .arguments = {handle}, .reply_tail = &reply).error : cudaErrorInvalidValue;
    if (error)
        return error;
    const struct launch_request *launch = (const void *)reply.data;
    *node = (struct kernel_node){.function = modules_find_function(launch->kernel),
                                 .shared_bytes = (unsigned)launch->shared_bytes};
    memcpy(&node->grid, launch->grid, sizeof node->grid);
    memcpy(&node->block, launch->block, sizeof node->block);
    const struct buffer *slots = &modules_find_kernel(node->function)->slots;
    struct buffer pointers = {0};
    for (size_t i = 0; i < slots->size / sizeof(struct parameter_slot); i++) {
        const char *argument =
            (const char *)(launch + 1) + ((const struct parameter_slot *)(void *)slots->data)[i].offset;
        buffer_add(&pointers, &argument, sizeof argument);
    }
    node->arguments = (void *)pointers.data;
    return cudaSuccess;
}

// With no `firsts` it only counts. Otherwise it fills `*count` places, with nulls after the last.
static int list(struct caller caller, uint64_t graph, uint64_t *firsts, uint64_t *seconds, size_t *count)
{
    struct buffer reply = {0};
    int error = count ? ASK(caller, .arguments = {graph}, .reply_tail = &reply).error : cudaErrorInvalidValue;
    const uint64_t *handles = (const void *)reply.data;
    size_t each = caller.id == CALL_cudaGraphGetEdges ? 2 : 1, found = reply.size / sizeof *handles / each;
    for (size_t i = 0; !error && firsts && i < *count; i++) {
        firsts[i] = i < found ? handles[i * each] : 0;
        if (seconds)
            seconds[i] = i < found ? handles[i * each + 1] : 0;
    }
    if (!error && (!firsts || found < *count))
        *count = found;
    buffer_free(&reply);
    return error;
}

static int list_edges(struct caller caller, uint64_t graph, uint64_t *from, uint64_t *to, void *fourth,
                      size_t *fifth)
{
    if (has_edge_data() && fourth && fifth)
        memset(fourth, 0, *fifth * EDGE_DATA_SIZE);
    return list(caller, graph, from, to, has_edge_data() ? fifth : fourth);
}

static int update(struct caller caller, uint64_t instance, uint64_t graph, struct update_info *info)
{
    struct device_reply answer = ASK(caller, .arguments = {instance, graph});
    if (info)
        *info = (struct update_info){.result = (int)answer.values[0]};
    return answer.error;
}

static int end_capture(struct caller caller, uint64_t stream, uint64_t *graph)
{
    struct device_reply answer = ASK(caller, .stream = stream);
    if (graph)
        *graph = answer.values[0];
    return answer.error;
}

static int describe_capture(struct caller caller, uint64_t stream, int *status, uint64_t *id, uint64_t *graph,
                            const void **nodes, const void **edge_data, size_t *count)
{
    // The list must last until the thread's next such call.
    static _Thread_local struct buffer frontier, no_edge_data;
    buffer_resize(&frontier, 0);
    struct device_reply answer = ASK(caller, .stream = stream, .reply_tail = &frontier);
    if (id)
        *id = answer.values[1];
    if (graph)
        *graph = answer.values[1];
    if (nodes)
        *nodes = frontier.data;
    if (edge_data)
        *edge_data = memset(buffer_reserve(&no_edge_data, frontier.size), 0, frontier.size);
    if (count)
        *count = frontier.size / sizeof(uint64_t);
    return GIVE(status, 0, answer);
}

static int exchange_mode(struct caller caller, int *mode)
{
    if (!mode)
        return standin_note(caller, cudaErrorInvalidValue);
    int before = capture_mode;
    capture_mode = *mode;
    *mode = before;
    return standin_note(caller, cudaSuccess);
}

static struct device_reply ask(struct caller caller, uint64_t handle)
{
    return ASK(caller, .arguments = {handle});
}

// clang-format off
ASYNC_CALL(cudaStreamBeginCapture, (uint64_t stream, unsigned mode), ASK(caller, .stream = stream, .arguments = {mode}).error)
ASYNC_CALL(cudaStreamEndCapture, (uint64_t stream, uint64_t *graph), end_capture(caller, stream, graph))
ASYNC_CALL(cudaStreamIsCapturing, (uint64_t stream, int *status), GIVE(status, 0, ASK(caller, .stream = stream)))
CALL(cudaThreadExchangeStreamCaptureMode, (int *mode), exchange_mode(caller, mode))

#define INFO uint64_t stream, int *status, uint64_t *id, uint64_t *graph, const void **nodes
#define DESCRIBE(edges) describe_capture(caller, stream, status, id, graph, nodes, edges, count)
ASYNC_CALL(cudaStreamGetCaptureInfo, (INFO, const void **edges, size_t *count), DESCRIBE(edges))
ASYNC_CALL(cudaStreamGetCaptureInfo_v2, (INFO, size_t *count), DESCRIBE(NULL))
ASYNC_CALL(cudaStreamGetCaptureInfo_v3, (INFO, const void **edges, size_t *count), DESCRIBE(edges))

CALL(cudaGraphCreate, (uint64_t *graph, unsigned flags), flags ? cudaErrorInvalidValue : GIVE(graph, 0, ask(caller, 0)))
CALL(cudaGraphClone, (uint64_t *clone, uint64_t graph), GIVE(clone, 0, ask(caller, graph)))
CALL(cudaGraphDestroy, (uint64_t graph), ask(caller, graph).error)

#define NODE uint64_t *node, uint64_t graph, const uint64_t *after, size_t after_count
#define PLACE(made) place((struct placement){node, graph, after, after_count}, made)
CALL(cudaGraphAddKernelNode, (NODE, const struct kernel_node *work), PLACE(make_kernel_node(caller, graph, work)))
CALL(cudaGraphAddMemcpyNode, (NODE, const struct copy_3d *work), PLACE(copies_submit_3d(caller, work, graph)))
CALL(cudaGraphAddMemcpyNode1D, (NODE, void *to, const void *from, size_t size, int kind),
     PLACE(copies_submit_linear(caller, to, from, size, kind, graph)))
CALL(cudaGraphAddMemsetNode, (NODE, const struct memset_node *work), PLACE(make_memset_node(caller, graph, work)))
CALL(cudaGraphAddHostNode, (NODE, const struct host_node *work), PLACE(make_host_node(caller, graph, work)))
CALL(cudaGraphAddEmptyNode, (NODE), PLACE(ASK(caller, .stream = graph)))
CALL(cudaGraphAddChildGraphNode, (NODE, uint64_t child), PLACE(ASK(caller, .stream = graph, .arguments = {child})))
CALL(cudaGraphAddMemAllocNode, (NODE, struct allocation_node *work), PLACE(make_allocation_node(caller, graph, work)))
CALL(cudaGraphAddMemFreeNode, (NODE, uint64_t address), PLACE(ASK(caller, .stream = graph, .arguments = {address})))
CALL(cudaGraphAddDependencies, (uint64_t graph, const uint64_t *from, const uint64_t *to, size_t fourth, size_t fifth),
     link_nodes(caller, graph, from, to, 1, has_edge_data() ? fifth : fourth))
CALL(cudaGraphKernelNodeGetParams, (uint64_t node, struct kernel_node *work), read_kernel_node(caller, node, work))
CALL(cudaGraphKernelNodeSetParams, (uint64_t node, const struct kernel_node *work), change_kernel_node(caller, 0, node, work))
CALL(cudaGraphExecKernelNodeSetParams, (uint64_t instance, uint64_t node, const struct kernel_node *work),
     instance ? change_kernel_node(caller, instance, node, work) : cudaErrorInvalidValue)

CALL(cudaGraphGetNodes, (uint64_t graph, uint64_t *nodes, size_t *count), list(caller, graph, nodes, NULL, count))
CALL(cudaGraphGetRootNodes, (uint64_t graph, uint64_t *nodes, size_t *count), list(caller, graph, nodes, NULL, count))
CALL(cudaGraphGetEdges, (uint64_t graph, uint64_t *from, uint64_t *to, void *fourth, size_t *fifth),
     list_edges(caller, graph, from, to, fourth, fifth))
CALL(cudaGraphNodeGetType, (uint64_t node, int *type), GIVE(type, 0, ask(caller, node)))

CALL(cudaGraphInstantiate, (uint64_t *instance, uint64_t graph), GIVE(instance, 0, ask(caller, graph)))
CALL(cudaGraphInstantiateWithFlags, (uint64_t *instance, uint64_t graph), GIVE(instance, 0, ask(caller, graph)))
CALL(cudaGraphExecUpdate, (uint64_t instance, uint64_t graph, struct update_info *info), update(caller, instance, graph, info))
CALL(cudaGraphExecDestroy, (uint64_t instance), ask(caller, instance).error)
ASYNC_CALL(cudaGraphUpload, (uint64_t instance, uint64_t stream), ASK(caller, .stream = stream, .arguments = {instance}).error)
ASYNC_CALL(cudaGraphLaunch, (uint64_t instance, uint64_t stream), ASK(caller, .stream = stream, .arguments = {instance}).error)
// clang-format on
