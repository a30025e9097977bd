#ifndef WARPGRADE_DEVICE_SERVER_WORK_H
#define WARPGRADE_DEVICE_SERVER_WORK_H

// Work that the program has asked for, and the streams that order it.
//
// An op is queued, then done, and at last known: a call that waits has told the host that it is done. Only
// then can its text be flushed, and is its memory the host's again. Nothing runs until a wait, a query or an
// idle host asks, and ops then run in the order of their ids. So when they run can vary, but not how.

#include "device/server/state.h"
#include "protocol/secret_values.h"

struct capture;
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
    WORK_INPUT,
    WORK_RESULT,
    WORK_LIBRARY,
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

// A call of warpgrade_input or warpgrade_result.
struct harness_work {
    struct address_span span;
    struct secret_series series; // an input's
    struct capture *capture;     // a result's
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
        struct harness_work harness;
        uint64_t target; // an event, an object to forget, the address to free, or a marker's node_type
    };
    struct buffer data; // a launch's parameters, a library's request, or the staged source of a copy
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
    struct buffer after;   // the ids of the ops that it follows
    bool started, done, known;
    bool exposed; // it may use memory that the host can touch
    uint64_t finish_time;
    struct buffer uses;

    struct running_launch *launch;
    uint64_t blocks_done;
    void *gpu_node; // while it is in the GPU's next batch
    struct printed printed;
};

// Lists of ops and of nodes are buffers of uint64_t.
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

// What the queue calls when a WORK_RESET's turn comes.
void device_carry_out_reset(struct server *server, uint32_t place);

#endif
