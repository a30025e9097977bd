// The kernels in a graph are read when it is instantiated, and recorded each time that it is launched.

#include "runtime/recorder/recorder.h"

enum {
    NODE_KERNEL = 0,
    NODE_GRAPH = 4,
    DEEPEST_GRAPH = 16,
};

// CUDA_KERNEL_NODE_PARAMS_v2
struct kernel_node {
    void *function;
    struct dim3 grid, block;
    unsigned shared_bytes;
    void **arguments, **extra;
    void *kernel, *context;
};

struct graph_launch {
    struct intercepted_launch request;
    const struct registered_kernel *kernel;
    struct launch_buffer *buffers;
    void *node;
    bool replaced;
};

struct graph {
    struct graph_launch *launches;
    size_t count;
};

static const struct registered_kernel *kernel_of(const struct kernel_node *node)
{
    const char *symbol = NULL;
    if (node->function)
        DRIVER("cuFuncGetName", (word)&symbol, node->function);
    else
        DRIVER("cuKernelGetName", (word)&symbol, node->kernel);
    return symbol ? launches_find_symbol(symbol) : NULL;
}

static void add_kernel(struct graph *into, void *handle)
{
    struct kernel_node node = {0};
    if (DRIVER("cuGraphKernelNodeGetParams_v2", (word)handle, &node) != CUDA_SUCCESS)
        return;
    const struct registered_kernel *kernel = kernel_of(&node);
    bool replaced = launches_replace(kernel, &node.grid, &node.block);
    if (replaced)
        DRIVER("cuGraphKernelNodeSetParams_v2", (word)handle, &node);
    *ARENA_PUSH(recorder.arena, into->launches, into->count) = (struct graph_launch){
        .request = {.grid = node.grid, .block = node.block, .shared_bytes = node.shared_bytes},
        .kernel = kernel,
        .buffers = node.arguments ? arguments_find(kernel, node.arguments) : NULL,
        .node = handle,
        .replaced = replaced,
    };
}

static void add_nodes(struct graph *into, void *graph, int depth)
{
    size_t count = 0;
    if (depth > DEEPEST_GRAPH || DRIVER("cuGraphGetNodes", (word)graph, NULL, &count) != CUDA_SUCCESS ||
        !count)
        return;
    void **nodes = ARENA_ARRAY(recorder.arena, void *, count);
    DRIVER("cuGraphGetNodes", (word)graph, nodes, &count);
    for (size_t i = 0; i < count; i++) {
        int type = -1;
        void *child = NULL;
        DRIVER("cuGraphNodeGetType", (word)nodes[i], &type);
        if (type == NODE_KERNEL)
            add_kernel(into, nodes[i]);
        if (type == NODE_GRAPH &&
            DRIVER("cuGraphChildGraphNodeGetGraph", (word)nodes[i], &child) == CUDA_SUCCESS)
            add_nodes(into, child, depth + 1);
    }
}

struct graph *graphs_read(void *graph)
{
    recorder_prepare(0);
    recorder_lock();
    struct graph *read = ARENA_NEW(recorder.arena, struct graph);
    if (graph)
        add_nodes(read, graph, 0);
    recorder_unlock();
    return read;
}

void graphs_bind(void *executable, struct graph *graph)
{
    for (size_t i = 0; recorder.orders.idle && i < graph->count; i++)
        DRIVER("cuGraphNodeSetEnabled", (word)executable, graph->launches[i].node, 0);
    recorder_lock();
    map_set_object(recorder.graphs, executable, graph);
    recorder_unlock();
}

static const struct graph *graph_of(const void *executable)
{
    recorder_lock();
    const struct graph *graph = map_find_object(recorder.graphs, executable);
    recorder_unlock();
    return graph;
}

void graphs_prepare_launch(const void *executable, void *stream)
{
    const struct graph *graph = graph_of(executable);
    for (size_t i = 0; graph && i < graph->count; i++)
        inputs_fill_arguments(graph->launches[i].buffers, stream);
}

void graphs_launch(const void *executable, void *stream)
{
    const struct graph *graph = graph_of(executable);
    for (size_t i = 0; graph && i < graph->count; i++) {
        struct graph_launch launch = graph->launches[i];
        launch.request.stream = stream;
        launches_record(&launch.request, launch.kernel, launch.replaced, CUDA_SUCCESS);
        buffers_take(launch.buffers, stream);
    }
}
