#ifndef WARPGRADE_RUNTIME_STANDIN_STANDIN_H
#define WARPGRADE_RUNTIME_STANDIN_STANDIN_H

// The stand-in for libcudart. It lives in the student's process, decides nothing, and forwards each call to
// the CPU device (see protocol/channel.h).
//
// It is built without CUDA's headers: handles are uint64_t, enums are int, and the few structs are restated.
// It avoids the C library's functions with everyday names, such as send and signal, since a program's global
// variable of that name would take their place.

#include "base/buffer.h"
#include "protocol/channel.h"
#include "runtime/common/backtrace.h"

#define EXPORT __attribute__((visibility("default")))

// Which function the program called.
struct caller {
    enum call_id id;
    uint64_t default_stream;
};

// Defines `name` as returning the expression, in which `caller` stands for this call.
#define DEFINE_CALL(symbol, name, stream, parameters, ...)  \
    EXPORT int symbol parameters;                           \
    EXPORT int symbol parameters                            \
    {                                                       \
        const struct caller caller = {CALL_##name, stream}; \
        return standin_remember(__VA_ARGS__);               \
    }

#define CALL(name, parameters, ...) DEFINE_CALL(name, name, 0, parameters, __VA_ARGS__)
// Under --default-stream per-thread, the headers add a suffix to each function that uses a stream.
#define STREAM_CALL(name, suffix, parameters, ...) \
    CALL(name, parameters, __VA_ARGS__)            \
    DEFINE_CALL(name##suffix, name, STREAM_PER_THREAD, parameters, __VA_ARGS__)
#define ASYNC_CALL(name, parameters, ...) STREAM_CALL(name, _ptsz, parameters, __VA_ARGS__)
#define SYNC_CALL(name, parameters, ...) STREAM_CALL(name, _ptds, parameters, __VA_ARGS__)

// An entry point that is none of the runtime's public calls. A caller may pass more arguments than are named,
// which the calling conventions of both architectures allow.
#define HOOK(result, name, parameters) \
    EXPORT result name parameters;     \
    EXPORT result name parameters

struct question {
    uint64_t stream;
    uint64_t arguments[REQUEST_ARGUMENTS];
    struct bytes tail;
    struct buffer *reply_tail; // NULL drops it
};

struct device_reply {
    int error;
    uint64_t values[6];
};

static inline uint64_t address_of(const void *pointer)
{
    return (uint64_t)(uintptr_t)pointer;
}

static inline void *pointer_to(uint64_t address)
{
    return (void *)(uintptr_t)address;
}

static inline struct caller internal(enum call_id id)
{
    return (struct caller){id, 0};
}

// link.c

// Makes the request and waits until the call is over.
struct device_reply standin_ask(struct caller caller, struct question question);
#define ASK(caller, ...) standin_ask(caller, (struct question){__VA_ARGS__})
// Stores one of the answer's values unless it is an error, and gives the error. A NULL `into` is one too.
int standin_give(struct device_reply answer, size_t index, void *into, size_t size);
#define GIVE(into, index, answer) standin_give(answer, index, into, sizeof *(into))
// Tells the device of a call that was answered here, and gives `error` back.
int standin_note(struct caller caller, int error);
// Makes it the thread's last error, and gives it back.
int standin_remember(int error);
int standin_last_error(bool clear);

int standin_cudart_version(void);
bool standin_is_shared(const void *address);
bool standin_has_closed_pages(void);
// Whether this thread is in the middle of a conversation, and so cannot begin another.
bool standin_is_speaking(void);

// helper.c

// After every reply.
void helper_observe(const struct message *reply);
void helper_call_back(const struct message *callback);
// Sleeps for a millisecond, or until the device has got further.
void helper_pause(uint64_t seen_progress);
bool helper_is_this_thread(void);
// Whether the program has ever started a thread of its own.
bool helper_has_company(void);

// graphs.c

bool graphs_capture_is_relaxed(void);

// faults.c

_Noreturn void faults_die(int signal_number);
// Raises a signal that came in the middle of a conversation, now that its place can be told.
void faults_raise_deferred(void);
_Noreturn void faults_crash_in_copy(uint64_t size);

// heap.c

// The usable bytes of the block from malloc or new that starts here, or 0 if none is known.
size_t heap_block_size(const void *pointer);

// device.c

const struct profile *device_profile_in_use(void);

// modules.c

struct kernel_shape {
    uint64_t handle;
    size_t parameter_bytes;
    struct buffer slots; // struct parameter_slot
};

// NULL if the pointer is no kernel's.
const struct kernel_shape *modules_find_kernel(const void *function);
// The function whose shape has this handle.
const void *modules_find_function(uint64_t handle);
// False if the pointer is no variable's.
bool modules_find_variable(const void *symbol, uint64_t *address, uint64_t *size);
// Whether the address is within the host's placeholder for a __device__ or __constant__ variable. If so,
// the device is told of that placeholder.
bool modules_is_placeholder(const void *address);

// launches.c and copies.c, for the nodes of graphs

struct launch_shape {
    struct dim3 grid, block;
    size_t shared_bytes;
    uint64_t stream;
};

struct device_reply launches_submit(struct caller caller, const void *function, struct launch_shape shape,
                                    void **arguments);

// cudaMemcpy3DParms
struct copy_3d;

struct device_reply copies_submit_linear(struct caller caller, void *to, const void *from, size_t size,
                                         int kind, uint64_t stream);
struct device_reply copies_submit_3d(struct caller caller, const struct copy_3d *copy, uint64_t stream);

// cudaPitchedPtr
struct pitched_pointer {
    void *pointer;
    size_t pitch, width, height;
};

// cudaExtent and cudaPos
struct triple {
    size_t x, y, z;
};

#endif
