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
        static void *found;                                               \
        if (!found)                                                       \
            found = driver_find(name);                                    \
        found ? ((driver_function *)found)(__VA_ARGS__) : CUDA_NOT_FOUND; \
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
struct order {
    const char *kernel;
    uint32_t argument;
};

struct orders {
    size_t output_limit, memory_limit, printf_buffer;
    bool report, fill, can_retry;
    const char *probe;   // the toolkit's libcudart, or NULL
    const char *replace; // a kernel, or NULL
    struct dim3 grid, block;
    struct order *buffers;
    size_t buffer_count;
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
void recorder_forget_context(void);

// report.c
void report_start(void);
void report_frame(enum frame_kind kind, struct bytes head, struct bytes tail);
// Sends the buffer and frees it.
void report_json(enum frame_kind kind, struct buffer *json);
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
bool launches_is_fault(int error);

// graphs.c
struct graph;
// Also replaces the geometry of its kernels, where that is ordered.
struct graph *graphs_read(void *graph);
void graphs_bind(const void *executable, struct graph *graph);
void graphs_launch(const void *executable, void *stream);

// buffers.c
struct buffer_source {
    const char *problem;
    word address;
    bool wanted;
};

// One for each of the orders' buffers; the caller frees them. NULL if none is wanted from this kernel.
struct buffer_source *buffers_find(const struct registered_kernel *kernel, void **arguments);
void buffers_copy(const struct buffer_source *sources, void *stream);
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
