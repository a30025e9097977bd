// The ops that are ready at one time become one graph, with an edge wherever the queue says that one op
// follows another, and an event before and after them all. So streams overlap as they would in the program's
// own process, no stream escapes the clock, and the time taken to forward and prepare the work is not in it.
#include "device/gpu/nodes.h"

#include "device/server/captures.h"
#include "device/server/copies.h"
#include "device/server/inputs.h"
#include "device/server/kernels.h"
#include "device/server/queue.h"
#include "device/server/reporter.h"
#include "device/server/streams.h"

#include <time.h>

#define MOST_OPS 4096
#define QUERIES_BEFORE_SLEEPING 2000
#define SLEEP_NANOSECONDS 200000

struct batch_entry {
    struct queued_op *op;
    void *began, *ended; // events, if the op's own time is wanted
};

struct batch {
    void *graph;
    void *first_event, *first_node;
    struct buffer last_nodes; // those that nothing follows yet
    struct batch_entry entries[MOST_OPS];
    size_t count;
    void *events[2 * MOST_OPS + 2];
    size_t events_used;
    struct cache_sweep sweep;
};

static void release(void *batch)
{
    buffer_free(&((struct batch *)batch)->last_nodes);
}

struct batch *batch_new(struct server *server)
{
    struct batch *batch = ARENA_NEW(server->arena, struct batch);
    arena_defer(server->arena, release, batch);
    cache_sweep_prepare(server, &batch->sweep);
    return batch;
}

static void *next_event(struct server *server)
{
    struct batch *batch = server->gpu->batch;
    void **event = &batch->events[batch->events_used++];
    if (!*event)
        MUST(server, cuEventCreate, event, 0);
    return *event;
}

static double seconds_between(struct server *server, void *first, void *second)
{
    float milliseconds = 0;
    MUST(server, cuEventElapsedTime, &milliseconds, first, second);
    return milliseconds * 1e-3;
}

static void *add_event(struct server *server, struct node_place place, void **event)
{
    void *node = NULL;
    *event = next_event(server);
    MUST(server, cuGraphAddEventRecordNode, &node, place.graph, place.after, place.count, *event);
    return node;
}

static struct node_place after_nodes(const struct batch *batch, const struct buffer *nodes)
{
    return (struct node_place){batch->graph, (void *const *)(void *)nodes->data, numbers_count(nodes)};
}

static struct node_place after_node(const struct batch *batch, void *const *node)
{
    return (struct node_place){batch->graph, node, *node != NULL};
}

static void open_graph(struct server *server)
{
    struct gpu_backend *gpu = server->gpu;
    struct batch *batch = gpu->batch;
    if (batch->graph || !MUST(server, cuGraphCreate, &batch->graph, 0))
        return;
    void *sweep = NULL;
    if (gpu->cache_is_warm)
        sweep = node_for_cache_sweep(server, after_node(batch, &sweep), &batch->sweep);
    gpu->cache_is_warm = false;
    batch->first_node = add_event(server, after_node(batch, &sweep), &batch->first_event);
}

// A kernel may never end, and warpgrade's signal must still be heard.
static bool wait_for_stream(struct server *server)
{
    int result;
    for (unsigned queries = 0;
         (result = TRY(server, cuStreamQuery, server->gpu->stream)) == cudaErrorNotReady;) {
        if (server_must_stop(server))
            return false;
        if (++queries > QUERIES_BEFORE_SLEEPING)
            nanosleep(&(struct timespec){.tv_nsec = SLEEP_NANOSECONDS}, NULL);
    }
    return driver_check(server, "cuStreamQuery", result);
}

static uint64_t cycles_in(const struct server *server, double seconds)
{
    return (uint64_t)(seconds * 1e3 * server->setup.profile->clock_khz);
}

static void account(struct server *server, double seconds)
{
    queue_spend(server, cycles_in(server, seconds));
    clock_add(server, seconds);
}

static void read_own_times(struct server *server)
{
    const struct batch *batch = server->gpu->batch;
    for (const struct batch_entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        if (entry->began) {
            clock_add_kernel(server, entry->op->work.launch.kernel->name,
                             seconds_between(server, entry->began, entry->ended));
        } else if (entry->ended) {
            entry->op->finish_time +=
                cycles_in(server, seconds_between(server, batch->first_event, entry->ended));
            event_carry_out(server, entry->op);
        }
    }
}

void gpu_flush(struct server *server)
{
    struct gpu_backend *gpu = server->gpu;
    struct batch *batch = gpu->batch;
    if (!batch || !batch->graph)
        return;
    void *last_event, *instance = NULL;
    if (!server->stopped && add_event(server, after_nodes(batch, &batch->last_nodes), &last_event) &&
        MUST(server, cuGraphInstantiateWithFlags, &instance, batch->graph, UINT64_C(0)) &&
        MUST(server, cuGraphUpload, instance, gpu->stream) && wait_for_stream(server) &&
        MUST(server, cuGraphLaunch, instance, gpu->stream) && wait_for_stream(server)) {
        read_own_times(server);
        account(server, seconds_between(server, batch->first_event, last_event));
    }
    if (instance && !server->stopped)
        TRY(server, cuGraphExecDestroy, instance);
    if (!server->stopped)
        TRY(server, cuGraphDestroy, batch->graph);
    for (size_t i = 0; i < batch->count; i++)
        batch->entries[i].op->gpu_node = NULL;
    buffer_resize(&batch->last_nodes, 0);
    batch->graph = NULL;
    batch->count = batch->events_used = 0;
}

// Whether the list held it.
static bool remove_node(struct buffer *nodes, const void *node)
{
    size_t count = numbers_count(nodes);
    for (size_t i = 0; i < count; i++) {
        if (numbers_of(nodes)[i] == (uintptr_t)node) {
            numbers_of(nodes)[i] = numbers_of(nodes)[count - 1];
            buffer_resize(nodes, nodes->size - sizeof(uint64_t));
            return true;
        }
    }
    return false;
}

// Ops of earlier batches have finished, and have no node.
static struct buffer nodes_before(const struct server *server, const struct queued_op *op)
{
    struct buffer nodes = {0};
    for (size_t i = 0; i < numbers_count(&op->after); i++) {
        const struct queued_op *earlier = queue_find(server, numbers_of(&op->after)[i]);
        if (earlier && earlier->gpu_node) {
            remove_node(&nodes, earlier->gpu_node);
            numbers_add(&nodes, (uintptr_t)earlier->gpu_node);
        }
    }
    return nodes;
}

// Events cost a few microseconds each, so a graded run has only the two around the batch.
static bool wants_own_times(const struct server *server)
{
    return json_array_size(server->setup.buffers) == 0;
}

static void *add_node(struct server *server, struct node_place place, struct batch_entry *entry,
                      struct copy_memory memory)
{
    const struct batch *batch = server->gpu->batch;
    const struct work *work = &entry->op->work;
    void *node = NULL;
    if (work->kind == WORK_LAUNCH && wants_own_times(server)) {
        void *began = add_event(server, place, &entry->began);
        node = node_for_launch(server, after_node(batch, &began), entry->op);
        return node ? add_event(server, after_node(batch, &node), &entry->ended) : NULL;
    }
    if (work->kind == WORK_LAUNCH)
        return node_for_launch(server, place, entry->op);
    if (work->kind == WORK_COPY)
        return node_for_copy(server, place, &work->copy, memory);
    if (work->kind == WORK_FILL)
        return node_for_memset(server, place, &work->copy, memory.to);
    if (work->kind == WORK_EVENT && wants_own_times(server))
        return add_event(server, place, &entry->ended);
    if (place.count == 1)
        return place.after[0];
    MUST(server, cuGraphAddEmptyNode, &node, place.graph, place.after, place.count);
    return node;
}

static void add_op(struct server *server, struct queued_op *op, struct copy_memory memory)
{
    struct batch *batch = server->gpu->batch;
    if (batch->count == MOST_OPS)
        gpu_flush(server);
    open_graph(server);
    if (server->stopped || !batch->graph)
        return;
    struct buffer before = nodes_before(server, op);
    if (!before.size)
        numbers_add(&before, (uintptr_t)batch->first_node);
    struct batch_entry *entry = &batch->entries[batch->count++];
    *entry = (struct batch_entry){.op = op};
    op->gpu_node = add_node(server, after_nodes(batch, &before), entry, memory);
    for (size_t i = 0; i < numbers_count(&before); i++)
        remove_node(&batch->last_nodes, (void *)(uintptr_t)numbers_of(&before)[i]);
    numbers_add(&batch->last_nodes, (uintptr_t)op->gpu_node);
    buffer_free(&before);
}

static void take_launch(struct server *server, struct queued_op *op)
{
    if (server->gpu->was_reset) {
        reporter_unsupported(server, (struct code_location){.call = op->work.place},
                             "launches both before and after cudaDeviceReset");
        return;
    }
    server->gpu->has_launched = true;
    inputs_fill_arguments(server, op);
    captures_preserve_from_launch(server, op);
    placement_take_from_host(server, NULL);
    add_op(server, op, (struct copy_memory){0});
    queue_suspect(server, op);
    captures_note_launch(server, op, false);
}

static void time_copy_alone(struct server *server, const struct copy_work *copy, struct copy_memory memory)
{
    struct gpu_backend *gpu = server->gpu;
    void *began = next_event(server), *ended = next_event(server);
    MUST(server, cuEventRecord, began, gpu->stream);
    copy_while_waiting(server, copy, memory);
    if (MUST(server, cuEventRecord, ended, gpu->stream) && wait_for_stream(server))
        account(server, seconds_between(server, began, ended));
    gpu->batch->events_used = 0;
    if (gpu->clock.host_has_read && !(memory.to && memory.from))
        gpu->clock.bytes_forwarded += copy->width * copy->height * copy->depth;
}

static bool is_on_gpu(const struct allocation *allocation)
{
    return allocation && allocation->kind != ALLOCATION_PINNED;
}

static bool take_copy(struct server *server, struct queued_op *op)
{
    const struct copy_work *copy = &op->work.copy;
    struct copy_memory memory;
    if (!copy_prepare(server, &op->work, &memory.to, &memory.from))
        return true;
    bool to_gpu = is_on_gpu(memory.to), from_gpu = is_on_gpu(memory.from);
    if (!to_gpu && !from_gpu)
        return false;
    if (to_gpu)
        placement_take_from_host(server, memory.to);
    if (from_gpu)
        placement_take_from_host(server, memory.from);
    if (!to_gpu)
        gpu_clock_host_has_read(server);
    const struct allocation *host_side = to_gpu ? memory.from : memory.to;
    if (op->work.kind == WORK_FILL || (to_gpu && from_gpu) ||
        (host_side && placement_is_registered(server, host_side))) {
        add_op(server, op, memory);
    } else {
        // The program's own memory is reached through the other side's `bytes`.
        gpu_flush(server);
        if (!memory.from)
            copy_move_bytes(server, op, memory.to, NULL);
        time_copy_alone(server, copy, memory);
        if (!memory.to)
            copy_move_bytes(server, op, NULL, memory.from);
    }
    inputs_hear_copy(server, &op->work, memory.to, memory.from);
    return true;
}

bool gpu_take(struct server *server, struct queued_op *op)
{
    switch (op->work.kind) {
    case WORK_LAUNCH:
        take_launch(server, op);
        return true;
    case WORK_COPY:
    case WORK_FILL:
        if (take_copy(server, op))
            return true;
        break;
    case WORK_NOTHING:
    case WORK_EVENT:
        if (server->gpu->batch->graph)
            add_op(server, op, (struct copy_memory){0});
        return true;
    case WORK_LIBRARY:
        reporter_unsupported(server, (struct code_location){.call = op->work.place},
                             "cuBLAS, cuRAND or cuFFT");
        return true;
    default:
        break;
    }
    gpu_flush(server);
    return false;
}
