#ifndef WARPGRADE_DEVICE_SERVER_STATE_H
#define WARPGRADE_DEVICE_SERVER_STATE_H

// What the server's files share. The server is a function of the requests that it reads: it has one thread
// and reads the clock only to report progress, so equal requests give equal replies and records.

#include "base/buffer.h"
#include "device/exec/executor.h"
#include "device/memory/memory.h"
#include "device/server/setup.h"
#include "device/watch/log.h"
#include "protocol/channel.h"

struct graph;
struct queued_op;
struct stream;
struct work;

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
    struct gpu_backend *gpu; // NULL unless the work runs on a real GPU

    struct channel *channel;
    struct reporter *reporter;
    struct objects *objects;
    struct queue *queue;
    struct streams *streams;
    struct kernels *kernels;
    struct host_view *host;
    struct captures *captures;
    struct inputs *inputs;
    struct progress *progress;
    struct call_advice *advice;
    struct libraries *libraries; // NULL until one is used

    uint64_t limits[LIMIT_COUNT];
    uint64_t pool_used, pool_peak;
    uint64_t request_count, launch_count, output_bytes;
    struct buffer held_output;  // struct printed
    uint32_t reset_place;       // of the latest cudaDeviceReset
    uint32_t failed_allocation; // the place of the latest
    uint64_t failed_bytes;
    enum cuda_error sticky_error;
    bool unavailable;            // it was reset after a fault
    uint64_t finding_count;      // from reporter_finding, repeats included
    const char *machine_failure; // what this machine would not do, or NULL
    bool exited;                 // the program said that it was leaving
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

#define REQUEST(name, function, ...) handler function;
#define RUNTIME_CALL(name, function, ...) handler function;
#include "protocol/calls.def"

// Copies the start of the tail. If it is too short, stops the run and returns false.
bool exchange_read(struct server *server, const struct exchange *call, void *into, size_t size);
// Zeroed, and never NULL.
void *server_allocate(size_t size) __attribute__((returns_nonnull));
// Ends the run as this machine's failure.
void server_fail(struct server *server, const char *format, ...) PRINTF_LIKE(2);
// Whether the run has stopped, which it does now if it was interrupted.
bool server_must_stop(struct server *server);
void device_reset_limits(struct server *server);

#endif
