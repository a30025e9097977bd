#ifndef WARPGRADE_RUNTIME_RECORDER_RECORDER_H
#define WARPGRADE_RUNTIME_RECORDER_RECORDER_H

// The recorder is linked ahead of the real libcudart. It passes each call on and reports what it saw.
//
// It is built without CUDA's headers and serves CUDA 12 and 13, so it spells out the few types that it needs.
// Work of its own goes through the driver's API, which leaves the program's cudaGetLastError alone.
//
// One lock guards all its state, and is never held across a call that may wait for the GPU.

#include "base/buffer.h"
#include "base/map.h"
#include "protocol/channel.h"
#include "protocol/report.h"
#include "protocol/secret_values.h"

#define EXPORT __attribute__((visibility("default")))

// A pointer to the function of this name in the next library, looked up once.
#define REAL(type, name)                      \
    __extension__({                           \
        static void *found;                   \
        if (!found)                           \
            found = recorder_find_next(name); \
        (__typeof__(type) *)found;            \
    })

// Calls a function of the driver, and gives its CUresult. Each argument must have the driver's own width.
#define DRIVER(name, ...)                                                 \
    __extension__({                                                       \
        static void *entry;                                               \
        if (!entry)                                                       \
            entry = driver_find(name);                                    \
        entry ? ((driver_function *)entry)(__VA_ARGS__) : CUDA_NOT_FOUND; \
    })

typedef uintptr_t word;
// All the arguments that we pass are integers and pointers, which a variadic call passes just as a plain one.
typedef int driver_function(word first, ...);

enum {
    CUDA_SUCCESS = 0,
    CUDA_NOT_FOUND = 500,
    CUDA_NOT_READY = 600,
};

static inline double threads_of(struct dim3 grid, struct dim3 block)
{
    return (double)grid.x * grid.y * grid.z * block.x * block.y * block.z;
}

// options.c
struct orders {
    size_t output_limit, memory_limit, printf_buffer;
    bool report, fill, can_retry, idle;
    const char *probe;   // the toolkit's libcudart, or NULL
    const char *replace; // a kernel, or NULL
    struct dim3 grid, block;
    struct buffer_request *buffers;
    size_t buffer_count;
    struct secret_input *inputs;
    size_t input_count;
    uint64_t seed;
};

void orders_read(struct arena *arena, struct orders *orders);

// recorder.c
struct recorder {
    struct arena *arena;
    struct orders orders;
    size_t printf_buffer;         // the size in force; 0 if the kernels never print
    struct map *kernels;          // by stub and by handle
    struct map *streams, *events; // by handle
    struct map *graphs;           // by cudaGraphExec_t
    struct map *allocation_sizes; // by address
};

extern struct recorder recorder;

void recorder_lock(void);
void recorder_unlock(void);
// Zeroed, and never NULL.
void *recorder_allocate(size_t size) __attribute__((returns_nonnull));
void *recorder_find_next(const char *name) __attribute__((returns_nonnull));
void *driver_find(const char *name);
// Called before each launch or capture: makes the context ready, and arranges for the last records at exit.
void recorder_prepare(double threads);
// Waits for every stream, but is no call of the program's and flushes nothing. False after a fault.
bool recorder_wait_quietly(void);
void recorder_forget_context(void);

// report.c
void report_start(void);
void report_frame(enum frame_kind kind, struct bytes head, struct bytes tail);
// Sends the buffer and frees it.
void report_json(enum frame_kind kind, struct buffer *json);
// A FRAME_BUFFER whose content is read from the GPU a piece at a time. It frees `json`.
void report_buffer(struct buffer *json, struct address_span content);
// Adds "key": VALUE and a comma. A NULL value adds nothing.
void report_add_text(struct buffer *json, const char *key, const char *value);
// Adds the last field, "place", from the caller's stack, and the closing brace.
void report_add_place(struct buffer *json);
void report_call(const char *name, const char *direction, uint64_t stream, int error);
void report_counts(void);
_Noreturn void report_limit(const char *outcome, const char *format, ...) PRINTF_LIKE(2);
const char *report_error_name(int error); // NULL for success

// device_text.c
void device_text_start(void);
void device_text_find_driver(void);
void device_text_expect(double threads);
// Writes what kernels have printed so far to stdout and, unless `launch` is negative, into the report.
void device_text_release(int64_t launch);

// streams.c: which launches the host has waited for. These take a cudaStream_t or a cudaEvent_t.
struct waited;
void streams_create(const void *stream, bool blocking);
bool streams_any_created(void);
uint64_t streams_number(const void *stream);
void streams_add_work(const void *stream);
void streams_add_launch(const void *stream, uint32_t launch);
void streams_record_event(const void *event, const void *stream);
void streams_wait_event(const void *stream, const void *event);
// What a wait that begins now will have waited for. Each result must go to streams_flush.
struct waited *streams_all(void);
struct waited *streams_before_stream(const void *stream);
struct waited *streams_before_event(const void *event);
void streams_flush(struct waited *waited, bool completed);
void streams_begin_capture(void);
bool streams_is_capturing(const void *stream);

// launches.c
struct registered_kernel {
    const void *function; // its stub on the host
    const char *symbol, *name;
    struct registered_kernel *earlier;
};

struct intercepted_launch {
    const void *function;
    struct dim3 grid, block;
    void **arguments;
    size_t shared_bytes;
    void *stream;
};

// NULL if the program did not register it.
struct registered_kernel *launches_find_kernel(const void *function);
struct registered_kernel *launches_find_symbol(const char *symbol);
bool launches_replace(const struct registered_kernel *kernel, struct dim3 *grid, struct dim3 *block);
void launches_record(const struct intercepted_launch *request, const struct registered_kernel *kernel,
                     bool replaced, int error);
// Hears what each call returned, for the errors that tell of a kernel's fault or of the machine's.
void launches_hear(int error);

// graphs.c
struct graph;
// Also replaces the geometry of its kernels, where that is ordered.
struct graph *graphs_read(void *graph);
void graphs_bind(void *executable, struct graph *graph);
// Before and after the graph is launched.
void graphs_prepare_launch(const void *executable, void *stream);
void graphs_launch(const void *executable, void *stream);

// arguments.c
enum memory {
    ORDINARY_MEMORY,
    PINNED_MEMORY,
    MANAGED_MEMORY,
    DEVICE_MEMORY,
};

struct launch_buffer {
    bool wanted; // from this kernel
    const char *problem;
    struct address_span span;
};

// One for each of the orders' buffers and then each of their inputs, for the caller to free. NULL if none is
// wanted from this kernel.
struct launch_buffer *arguments_find(const struct registered_kernel *kernel, void **arguments);
// An address of 0 stands for an array or a symbol.
enum memory memory_at(word address);
// The allocation that holds the address; of no size in the program's own memory.
struct address_span allocation_around(word address);
// Why a harness may not use the span, or NULL.
const char *allocation_refuses(struct address_span span);

// inputs.c
void inputs_start(void);
// These two serve secret_late_chunk.
void inputs_hear_allocation(word address);
void inputs_hear_copy(struct address_span copied, word from, void *stream);
void inputs_fill_arguments(const struct launch_buffer *found, void *stream);
void inputs_report_unfilled(void);

// buffers.c
// Before and after a launch.
void buffers_preserve_others(const struct launch_buffer *found);
void buffers_take(const struct launch_buffer *found, void *stream);
// Before any other call that may change device memory.
void buffers_preserve(void);
void buffers_report(void);
void buffers_fill(word address, size_t size, void *stream, bool in_stream);
void buffers_forget_context(void);

// allocations.c: the limit on device memory.
void allocations_add(word address, size_t size);
void allocations_remove(word address);
void allocations_forget_context(void);

// probe.c
_Noreturn void probe_gpus(void);

#endif
