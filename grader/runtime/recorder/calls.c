// Every recorded call but launches, from the table in protocol/calls.def.
//
// None of these takes a floating-point value, so on x86-64 and aarch64 its arguments all lie in the integer
// registers and on the stack. A wrapper that takes WORDS of them and passes them on unchanged therefore fits
// any of them, under any toolkit.

#include "runtime/recorder/recorder.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define WORDS 14
#define PARAMETERS                                                                                          \
    word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l, word m, \
        word n
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n

// CUDA 13 gave this call one more argument.
#define PREFETCH_STREAM (runtime_version() >= 13000 ? 5 : 4)
// x86-64 passes this call's two structures on the stack.
#if defined(__x86_64__)
#define FILL_3D_STREAM 2
#else
#define FILL_3D_STREAM 4
#endif

typedef word any_function(PARAMETERS);

struct forwarded_call {
    any_function *real;
    word words[WORDS];
    void *stream;
    bool has_stream;
    int kind; // of a copy; negative if none is given
    const char *direction;
    word result;
    int error;
};

static int runtime_version(void)
{
    int version = 0;
    REAL(int(int *), "cudaRuntimeGetVersion")(&version);
    return version;
}

static bool pass_on(struct forwarded_call *call)
{
    const word *w = call->words;
    call->result =
        call->real(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13]);
    call->error = (int)call->result;
    return call->error == CUDA_SUCCESS;
}

// The roles

static void plain(struct forwarded_call *call)
{
    pass_on(call);
}

static void describe(struct forwarded_call *call)
{
    pass_on(call);
    call->error = CUDA_SUCCESS;
}

static void work(struct forwarded_call *call)
{
    if (pass_on(call))
        streams_add_work(call->stream);
}

// A fault ends the wait too, and what the kernel printed before it still comes out.
static void wait_for(struct forwarded_call *call, struct waited *waited)
{
    streams_flush(waited, pass_on(call) || cuda_error_is_fault(call->error));
}

static void wait_for_all(struct forwarded_call *call)
{
    wait_for(call, streams_all());
}

static void wait_for_stream(struct forwarded_call *call)
{
    wait_for(call, streams_before_stream(call->stream));
}

static void wait_for_event(struct forwarded_call *call)
{
    wait_for(call, streams_before_event((void *)call->words[0]));
}

static void release(struct forwarded_call *call)
{
    allocations_remove(call->words[0]);
    if (call->words[0])
        wait_for_all(call);
    else
        pass_on(call);
}

static void reset(struct forwarded_call *call)
{
    buffers_report();
    wait_for_all(call);
    allocations_forget_context();
    buffers_forget_context();
    recorder_forget_context();
}

static void set_limit(struct forwarded_call *call)
{
    pass_on(call);
    recorder_forget_context();
}

static void take_allocation(const struct forwarded_call *call, size_t size)
{
    word address = *(word *)call->words[0];
    allocations_add(address, size);
    inputs_hear_allocation(address);
    buffers_fill(address, size, call->stream, call->has_stream);
}

static void allocate(struct forwarded_call *call)
{
    if (pass_on(call))
        take_allocation(call, call->words[1]);
}

static void allocate_pitched(struct forwarded_call *call)
{
    if (pass_on(call))
        take_allocation(call, *(size_t *)call->words[1] * call->words[3]);
}

static void allocate_managed(struct forwarded_call *call)
{
    if (pass_on(call))
        allocations_add(*(word *)call->words[0], call->words[1]);
}

static void release_in_stream(struct forwarded_call *call)
{
    allocations_remove(call->words[0]);
    work(call);
}

static void work_or_wait(struct forwarded_call *call, bool waits)
{
    if (waits && !streams_is_capturing(call->stream))
        wait_for_stream(call);
    else
        work(call);
}

// cudaMemset waits only for memory that the host can see.
static void fill(struct forwarded_call *call)
{
    work_or_wait(call, memory_at(call->words[0]) != DEVICE_MEMORY);
}

// Within the device even cudaMemcpy does not wait.
static void copy_between(struct forwarded_call *call, word to, word from)
{
    static const char *const directions[] = {"HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice"};
    enum memory target = memory_at(to), source = memory_at(from);
    int kind = call->kind < 0 ? COPY_DEVICE_TO_DEVICE : call->kind;
    if (kind == COPY_DEFAULT)
        kind = 2 * (source >= MANAGED_MEMORY) + (target >= MANAGED_MEMORY);
    call->direction = kind < (int)COUNT_OF(directions) ? directions[kind] : NULL;
    work_or_wait(call, !call->has_stream && (target != DEVICE_MEMORY || source != DEVICE_MEMORY));
}

static void copy(struct forwarded_call *call)
{
    copy_between(call, call->words[0], call->words[1]);
    if (call->error == CUDA_SUCCESS)
        inputs_hear_copy((struct address_span){call->words[0], call->words[2]}, call->words[1], call->stream);
}

static void copy_within_device(struct forwarded_call *call)
{
    copy_between(call, 0, 0);
}

static void copy_2d(struct forwarded_call *call)
{
    copy_between(call, call->words[0], call->words[2]);
}

static void copy_in(struct forwarded_call *call)
{
    copy_between(call, 0, call->words[1]);
}

static void copy_out(struct forwarded_call *call)
{
    copy_between(call, call->words[0], 0);
}

static void copy_to_array(struct forwarded_call *call)
{
    copy_between(call, 0, call->words[3]);
}

static void copy_3d(struct forwarded_call *call)
{
    // cudaMemcpy3DParms
    const struct {
        struct {
            word array, position[3], address, pitch, width, height;
        } from, to;
        word extent[3];
        int kind;
    } *parameters = (const void *)call->words[0];
    if (!parameters) {
        pass_on(call);
        return;
    }
    call->kind = parameters->kind;
    copy_between(call, parameters->to.address, parameters->from.address);
}

static void create_stream(struct forwarded_call *call)
{
    if (pass_on(call))
        streams_create(*(void **)call->words[0], true);
}

static void create_stream_with_flags(struct forwarded_call *call)
{
    if (pass_on(call))
        streams_create(*(void **)call->words[0], !(call->words[1] & STREAM_NON_BLOCKING));
}

static void record_event(struct forwarded_call *call)
{
    if (pass_on(call))
        streams_record_event((void *)call->words[0], call->stream);
}

static void follow_event(struct forwarded_call *call)
{
    if (pass_on(call))
        streams_wait_event(call->stream, (void *)call->words[1]);
}

// The driver calls these, and one that ends by printing would otherwise seem to be the driver printing.
struct callback {
    word function, argument;
    struct waited *waited; // NULL in a graph, where it runs many times
};

static word wrap_callback(word function, word argument, struct waited *waited)
{
    recorder_lock();
    struct callback *callback = ARENA_NEW(recorder.arena, struct callback);
    recorder_unlock();
    *callback = (struct callback){function, argument, waited};
    return (word)callback;
}

static void run_host_function(struct callback *callback)
{
    if (callback->waited)
        streams_flush(callback->waited, true);
    ((void (*)(word))callback->function)(callback->argument);
    __asm__ volatile(""); // no tail call
}

static void run_callback(void *stream, int status, struct callback *callback)
{
    if (callback->waited)
        streams_flush(callback->waited, true);
    ((void (*)(void *, int, word))callback->function)(stream, status, callback->argument);
    __asm__ volatile("");
}

static void queue_callback(struct forwarded_call *call, word runner)
{
    if (call->words[1]) {
        streams_add_work(call->stream);
        struct waited *waited =
            streams_is_capturing(call->stream) ? NULL : streams_before_stream(call->stream);
        call->words[2] = wrap_callback(call->words[1], call->words[2], waited);
        call->words[1] = runner;
    }
    pass_on(call);
}

static void add_callback(struct forwarded_call *call)
{
    queue_callback(call, (word)run_callback);
}

static void add_host_function(struct forwarded_call *call)
{
    queue_callback(call, (word)run_host_function);
}

static void add_host_node(struct forwarded_call *call)
{
    const word *given = (const word *)call->words[4]; // cudaHostNodeParams
    word wrapped[2] = {(word)run_host_function, 0};
    if (given && given[0]) {
        wrapped[1] = wrap_callback(given[0], given[1], NULL);
        call->words[4] = (word)wrapped;
    }
    pass_on(call);
    call->words[4] = 0;
}

static void begin_capture(struct forwarded_call *call)
{
    streams_begin_capture();
    pass_on(call);
}

static void create_graph(struct forwarded_call *call)
{
    recorder_prepare(0);
    pass_on(call);
}

static void instantiate(struct forwarded_call *call)
{
    struct graph *graph = graphs_read((void *)call->words[1]);
    if (pass_on(call))
        graphs_bind(*(void **)call->words[0], graph);
}

static void update_graph(struct forwarded_call *call)
{
    struct graph *graph = graphs_read((void *)call->words[1]);
    if (pass_on(call))
        graphs_bind((void *)call->words[0], graph);
}

static void launch_graph(struct forwarded_call *call)
{
    graphs_prepare_launch((void *)call->words[0], call->stream);
    if (!pass_on(call))
        return;
    streams_add_work(call->stream);
    graphs_launch((void *)call->words[0], call->stream);
}

struct row {
    const char *name;
    void (*role)(struct forwarded_call *call);
    int stream, kind;
    bool per_thread;
};

// Making a stream counts, since work on it need not follow the default stream's.
static bool may_change_memory(struct row row, const struct forwarded_call *call)
{
    return row.role != plain && row.role != describe && row.role != wait_for_all &&
           row.role != wait_for_stream && row.role != wait_for_event && row.role != record_event &&
           !(row.role == copy && call->kind == COPY_DEVICE_TO_HOST &&
             memory_at(call->words[0]) != DEVICE_MEMORY);
}

static word record(struct row row, struct forwarded_call call)
{
    call.has_stream = row.stream != 0;
    call.stream = row.stream ? (void *)call.words[row.stream - 1] : NULL;
    if (row.per_thread && !call.stream)
        call.stream = (void *)STREAM_PER_THREAD;
    call.kind = row.kind ? (int)(call.words[row.kind - 1] & INT32_MAX) : -1;
    if (may_change_memory(row, &call))
        buffers_preserve();
    row.role(&call);
    report_call(row.name, call.direction, streams_number(call.stream), call.error);
    launches_hear(call.error);
    return call.result;
}

#define WRAPPER(symbol, name, role, stream, kind, per_thread)                                              \
    EXPORT word symbol(PARAMETERS)                                                                         \
    {                                                                                                      \
        return record((struct row){#name, role, stream, kind, per_thread},                                 \
                      (struct forwarded_call){.real = REAL(any_function, #symbol), .words = {ARGUMENTS}}); \
    }
#define TWIN_NONE(symbol, ...)
#define TWIN_PTSZ(symbol, ...) WRAPPER(symbol##_ptsz, __VA_ARGS__, true)
#define TWIN_PTDS(symbol, ...) WRAPPER(symbol##_ptds, __VA_ARGS__, true)
#define WRAPPERS(twin, ...) WRAPPER(__VA_ARGS__, false) TWIN_##twin(__VA_ARGS__)

#define RUNTIME_CALL(name, handler, traits, twin, role, stream, kind) \
    WRAPPERS(twin, name, name, role, stream, kind)
#define CALL_ALIAS(alias, name, twin, role, stream) WRAPPERS(twin, alias, name, role, stream, 0)
#define GPU_ONLY_CALL(name, twin, role, stream) WRAPPERS(twin, name, name, role, stream, 0)
#define LAUNCH_CALL(name)
#include "protocol/calls.def"
