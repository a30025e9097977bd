#ifndef WARPGRADE_DEVICE_SERVER_QUEUE_H
#define WARPGRADE_DEVICE_SERVER_QUEUE_H

// Work that the program has asked for, and the streams that order it.
//
// An op is queued, then done, and at last known: a call that waits has told the host that it is done. Only
// then can its text be flushed, and is its memory the host's again. Nothing runs until a wait, a query or an
// idle host asks, and ops then run in the order of their op_ids. So when they run can vary, but not how.

#include "device/server/state.h"

struct kernel_entry;

// The watchers' numbers for the host and for work that follows every stream.
enum {
    TRACK_HOST,
    TRACK_DEVICE,
    TRACK_FIRST_FREE,
};

enum work_kind {
    WORK_NOTHING,
    WORK_LAUNCH,
    WORK_COPY,
    WORK_FILL,
    WORK_CALLBACK,
    WORK_EVENT,
    WORK_FREE,
    WORK_FORGET,
    WORK_RESET,
};

struct launch_work {
    struct kernel_entry *kernel;
    uint32_t grid[3], block[3];
    uint64_t shared_bytes;
    bool cooperative, replaced;
};

struct copy_end {
    uint64_t address, pitch, slice_pitch;
    bool in_program; // in the program's own memory, which only the stand-in can reach
};

struct copy_work {
    struct copy_end to, from;
    uint64_t width, height, depth;
    uint32_t value, value_size;
};

struct callback_work {
    uint64_t function, argument, stream, style;
};

// What an op, or a node of a graph, does.
struct work {
    enum work_kind kind;
    const char *name; // of the runtime call
    uint32_t place;
    union {
        struct launch_work launch;
        struct copy_work copy;
        struct callback_work callback;
        uint64_t target; // an event, an object to forget, or the address to free
    };
    struct buffer data; // a launch's parameters, or the staged source of a copy
};

// The bytes of managed or pinned memory that an op read or wrote.
struct memory_use {
    uint64_t begin, end;
    bool written, managed;
};

// What a launch printed.
struct printed {
    uint32_t launch; // its number
    uint32_t place, first_site;
    const char *kernel;
    struct buffer text, error_text;
};

struct queued_op {
    struct work work;
    uint64_t op_id;
    uint64_t track;        // its stream, to the watchers
    uint64_t signal_track; // what those that wait for it follow
    struct buffer after;   // op_ids
    bool started, done, known;
    bool exposed; // it may use memory that the host can touch
    uint64_t finish_time;
    struct buffer uses;

    struct running_launch *launch;
    struct printed printed;
};

// Lists of op_ids and of nodes are buffers of uint64_t.
static inline size_t numbers_count(const struct buffer *numbers)
{
    return numbers->size / sizeof(uint64_t);
}

static inline uint64_t *numbers_of(const struct buffer *numbers)
{
    return (uint64_t *)(void *)numbers->data;
}

static inline void numbers_add(struct buffer *numbers, uint64_t number)
{
    buffer_add(numbers, &number, sizeof number);
}

static inline struct work work_for(const struct exchange *call, enum work_kind kind)
{
    return (struct work){.kind = kind, .name = call->name, .place = call->place};
}

// queue.c

struct queue *queue_new(struct arena *arena);
// Takes over the work's data and the list. NULL, having stopped the run, if the program ignored its waits.
struct queued_op *queue_add(struct server *server, struct work work, uint64_t track, struct buffer after);
// NULL once the op is known.
struct queued_op *queue_find(const struct server *server, uint64_t op_id);
uint64_t queue_first_op_id(const struct server *server);
uint64_t queue_next_op_id(const struct server *server);
// Whether the host may now take all of these as done. Asking again and again makes it so.
enum cuda_error queue_poll(struct server *server, const struct buffer *op_ids);
// Starts on the wait that a handler asked for in reply.op_id, and fills in the state of the queue.
enum cuda_error queue_finish_call(struct server *server, struct exchange *call, enum cuda_error error);
// Time passes in warp instructions.
void queue_spend(struct server *server, uint64_t time);
// A kernel faulted: nothing more runs until a reset.
void queue_fault(struct server *server, const struct queued_op *op, enum cuda_error error);
void queue_clear_fault(struct server *server);
// After the program has gone: runs what is left, for the findings.
void queue_drain(struct server *server);
void queue_clear(struct server *server);

// streams.c

struct stream {
    uint64_t handle; // 0 for a default stream
    uint64_t number; // as records have it
    uint64_t track;
    uint64_t last; // op_id
    uint32_t flags, thread;
    int32_t priority;
    bool destroyed;
    struct graph *capture;
    struct buffer frontier; // the nodes that the next captured one follows
};

struct streams *streams_new(struct arena *arena);
struct stream *stream_find(struct server *server, uint64_t handle, uint32_t thread);
// Adds the work to the call's stream, or to the graph that the stream or the call builds, and takes over its
// data. `*queued`, if given, is the op, or NULL when the work became a node.
enum cuda_error stream_submit(struct server *server, struct exchange *call, struct work work,
                              struct queued_op **queued);
// Queues work that follows every stream, and makes the call wait for it.
enum cuda_error streams_join(struct server *server, struct exchange *call, struct work work);
// An error if the call may not be made while a stream is captured; the capture is then spoilt.
enum cuda_error streams_forbid_capture(struct server *server, const struct exchange *call, bool in_any_mode);
// Ends the capture on every stream. False if one of them had not joined `origin` again.
bool streams_end_capture(struct server *server, struct graph *graph, struct stream *origin);
void event_carry_out(struct server *server, const struct queued_op *op);

// graphs.c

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

// kernels.c

struct kernel_entry {
    uint64_t handle;
    struct kernel *kernel;
    const char *name; // as its author wrote it
    struct kernel_needs needs;
    uint32_t spill_bytes, stack_bytes;
    int32_t carveout;
    bool signals_host; // it uses the volatile or system-wide accesses that talk to a running host
};

struct kernels *kernels_new(struct arena *arena);
struct kernel_entry *kernel_entry_find(const struct server *server, uint64_t handle);

// launches.c

enum turn {
    TURN_DONE,
    TURN_RUNNING,
    TURN_STALLED,
};

struct launch_facts launch_describe(void *server, void *op);
// Records a launch that has been queued.
void launch_announce(struct server *server, struct queued_op *op, const struct stream *stream);
enum turn launch_take_turn(struct server *server, struct queued_op *op, uint64_t quantum);
void launch_abandon(struct server *server, struct queued_op *op);

// output.c

struct executor_hooks output_hooks(struct server *server);
// Takes the text of a launch that the host knows to be done, and holds it for the next flushing call.
void output_hold(struct server *server, struct queued_op *op);
void output_flush(struct server *server);
void output_report_lost(struct server *server);
void output_discard(struct server *server);

// copies.c

void copy_carry_out(struct server *server, struct queued_op *op);

// host_view.c

struct host_view *host_view_new(struct arena *arena);
void host_op_queued(struct server *server, struct queued_op *op);
// Before and after each turn of a launch.
void host_lend_memory(struct server *server, const struct queued_op *op);
void host_collect_uses(struct server *server, struct queued_op *op);
void host_note_use(struct server *server, struct queued_op *op, const struct allocation *allocation,
                   uint64_t address, uint64_t size, bool written);
// Reports what the host touched too early. It comes once for each op, when it is known or the run is over.
void host_op_retired(struct server *server, const struct queued_op *op);
void host_memory_made(struct server *server, const struct allocation *allocation);
void host_memory_freed(struct server *server, const struct allocation *allocation);
// Whether an idle host could tell if pending work ran.
bool host_may_be_waiting(struct server *server);
// Brings the program's mapping, and the protection of its pages, up to date.
void host_update(struct server *server);
bool host_shares_memory(const struct server *server);

#endif
