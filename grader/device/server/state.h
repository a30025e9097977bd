#ifndef WARPGRADE_DEVICE_SERVER_STATE_H
#define WARPGRADE_DEVICE_SERVER_STATE_H

// What the server's files share. The server is a function of the requests that it reads: it has one thread
// and reads no clock, so equal requests give equal replies and records.

#include "base/buffer.h"
#include "device/exec/executor.h"
#include "device/memory/memory.h"
#include "device/watch/log.h"
#include "profile/profile.h"
#include "protocol/channel.h"

struct graph;
struct queued_op;
struct stream;

// A buffer that the run asks for, and what it held after the latest launch.
struct capture {
    const char *kernel;
    uint32_t argument;
    bool taken;
    const char *problem;
    struct buffer content;
};

struct setup {
    const struct profile *profile;
    int cudart_version;
    bool findings, metrics, zeroed;
    uint64_t instruction_limit, output_limit, memory_limit, launch_limit;
    const char *replace_kernel;
    uint32_t replace_grid[3], replace_block[3];
    struct capture *captures;
    size_t capture_count;
    struct strings unsupported;
    const json_t *resources;
    const char *load_problem; // why some PTX could not be loaded, or NULL
};

enum object_type {
    OBJECT_STREAM,
    OBJECT_EVENT,
    OBJECT_ARRAY,
    OBJECT_TEXTURE,
    OBJECT_GRAPH,
    OBJECT_GRAPH_EXEC,
    OBJECT_NODE,
    OBJECT_EXEC_NODE,
};

enum device_limit {
    LIMIT_STACK,
    LIMIT_PRINTF,
    LIMIT_HEAP,
    LIMIT_SYNC_DEPTH,
    LIMIT_PENDING_LAUNCHES,
    LIMIT_L2_FETCH,
    LIMIT_PERSISTING_L2,
    LIMIT_COUNT,
};

struct server {
    struct arena *arena;
    struct setup setup;
    struct device_memory *memory;
    struct site_table *sites;
    struct finding_log *log;
    struct watch *watch;
    struct executor *executor;

    struct channel *channel;
    struct reporter *reporter;
    struct objects *objects;
    struct queue *queue;
    struct streams *streams;
    struct kernels *kernels;
    struct host_view *host;

    uint64_t limits[LIMIT_COUNT];
    uint64_t pool_used, pool_peak;
    uint64_t request_count, launch_count, output_bytes;
    struct buffer held_output; // struct printed
    uint32_t reset_place;      // of the latest cudaDeviceReset
    enum cuda_error sticky_error;
    bool exited; // the program said that it was leaving
    int exit_status;
    bool closed;  // the program has gone
    bool stopped; // the run cannot go on
};

// One request, while it is handled.
struct exchange {
    enum call_id id;
    const char *name;
    unsigned traits;
    uint32_t thread;
    bool relaxed;
    uint32_t place; // the finding log's number for its backtrace
    const uint64_t *arguments;
    struct bytes tail;
    struct stream *stream; // of a STREAMED call,
    struct graph *graph;   // or the graph that it adds a node to
    const char *direction; // of a copy, for the count of calls
    struct message reply;
    struct buffer reply_tail;
};

typedef enum cuda_error handler(struct server *server, struct exchange *call);

#define X(name, function, traits) handler function;
CALLS(X)
#undef X

// server.c

// Copies the start of the tail. If it is too short, stops the run and returns false.
bool exchange_read(struct server *server, const struct exchange *call, void *into, size_t size);
// Zeroed, and never NULL.
void *server_allocate(size_t size) __attribute__((returns_nonnull));
// Whether the run has stopped, which it does now if it was interrupted.
bool server_must_stop(struct server *server);

// setup.c

bool setup_read(struct server *server, struct bytes *frames, struct error *error);
void setup_load_modules(struct server *server, struct bytes frames);

// channel.c. Once the program has gone, reads give false and writes do nothing.

struct channel *channel_new(struct arena *arena, int descriptor);
// The number of bytes read: fewer than `size` only at the end.
size_t channel_read(struct server *server, void *into, size_t size);
void channel_send(struct server *server, struct message message, struct bytes tail);
void channel_send_descriptor(struct server *server, struct message message, int descriptor);
void channel_flush(struct server *server);

// Rows of the program's own memory, and of ours.
struct transfer {
    uint64_t address, pitch;
    unsigned char *bytes;
    uint64_t bytes_pitch;
    uint64_t width, rows;
};

bool channel_pull(struct server *server, struct transfer transfer);
void channel_push(struct server *server, struct transfer transfer);

// reporter.c

struct reporter *reporter_new(struct arena *arena, int descriptor);
void reporter_record(struct server *server, enum frame_kind kind, struct bytes head, struct bytes tail);
// Takes over the reference.
void reporter_json(struct server *server, enum frame_kind kind, json_t *payload);
void reporter_flush(struct server *server);
frame_sender reporter_send_now;
void reporter_count_call(struct server *server, const struct exchange *call, enum cuda_error error);
// Ends the run with an outcome's name. Only the first counts. The result is for handlers to return.
enum cuda_error reporter_stop(struct server *server, const char *outcome, struct code_location place,
                              const char *format, ...) PRINTF_LIKE(4);
enum cuda_error reporter_malformed(struct server *server, const char *what);
enum cuda_error reporter_unsupported(struct server *server, struct code_location place, const char *what);
void reporter_crash(struct server *server, uint32_t place);
void reporter_end(struct server *server);
// Adds a finding whose message is made from the format.
void reporter_finding(struct server *server, struct log_entry entry, const char *format, ...) PRINTF_LIKE(3);

// objects.c: what the program's handles name. A handle is never used twice.

struct objects *objects_new(struct arena *arena);
// Stops the run when there are too many. Removing an object calls `release`, or free() if that is NULL.
uint64_t object_add(struct server *server, enum object_type type, void *object,
                    void (*release)(struct server *, void *));
void *object_find(const struct server *server, enum object_type type, uint64_t handle);
void object_remove(struct server *server, uint64_t handle);
void objects_clear(struct server *server);

// device.c

void device_reset_limits(struct server *server);
void device_carry_out_reset(struct server *server, uint32_t place);

// allocations.c

// NULL with cudaErrorMemoryAllocation, having stopped the run if a GPU would have had the room.
struct allocation *allocation_make(struct server *server, const struct exchange *call,
                                   enum allocation_kind kind, uint64_t size);
// The live or freed allocation that holds the address, not counting slack.
struct allocation *allocation_at(const struct server *server, uint64_t address);
void allocation_release(struct server *server, struct allocation *allocation, uint32_t place);
// As cudaFree does. A NULL allocation gives cudaErrorInvalidValue.
enum cuda_error allocation_free_after_all_work(struct server *server, struct exchange *call,
                                               struct allocation *allocation);
void allocations_release_all(struct server *server, uint32_t place);
void allocations_report_leaks(struct server *server);
// Where it was allocated or freed.
struct code_location allocation_location(const struct allocation *allocation, uint32_t origin);

static inline bool allocation_is_host_visible(const struct allocation *allocation)
{
    return allocation->kind == ALLOCATION_MANAGED || allocation->kind == ALLOCATION_PINNED;
}

static inline const char *allocation_kind_name(const struct allocation *allocation)
{
    return allocation->kind == ALLOCATION_MANAGED  ? "managed"
           : allocation->kind == ALLOCATION_PINNED ? "pinned"
                                                   : "device";
}

// textures.c

struct array {
    struct array_request shape;
    uint64_t address, element_size;
};

const struct texture *texture_find(void *server, uint64_t handle);

#endif
