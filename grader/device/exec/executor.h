// The executor as the server drives it: load modules, start launches, and run each a quantum at a time.
//
// Nothing runs outside launch_run, and what it does depends only on the calls made and on memory, so a server
// that interleaves launches and requests in a fixed order gets the same result on every run. Time is the
// count of warp instructions: one instruction, run once by any number of a warp's lanes. Work is the same
// count with each instruction weighted by what it costs the executor, and is what limits should bound.
#ifndef WARPGRADE_DEVICE_EXEC_EXECUTOR_H
#define WARPGRADE_DEVICE_EXEC_EXECUTOR_H

#include "device/exec/site.h"
#include "device/ptx/module.h"
#include "model/run_options.h"

struct allocation;
struct device_memory;
struct executor;
struct kernel;
struct running_launch;
struct texture;
struct watch;

// The values of cudaError_t that a running kernel can cause.
enum {
    FAULT_ILLEGAL_ADDRESS = 700,
    FAULT_OUT_OF_RESOURCES = 701,
    FAULT_ASSERT = 710,
    FAULT_ILLEGAL_INSTRUCTION = 715,
    FAULT_MISALIGNED_ADDRESS = 716,
    FAULT_INVALID_ADDRESS_SPACE = 717,
    FAULT_INVALID_PC = 718,
    FAULT_LAUNCH_FAILURE = 719,
};

struct thread_place {
    uint32_t block[3];
    uint32_t thread[3];
    uint32_t site;
};

// `tag` is the launch's.
struct executor_hooks {
    void *context;
    // One call of printf by one thread. A warp's lanes come in order.
    void (*print)(void *context, void *tag, const struct thread_place *place, const char *text, size_t size);
    // A failed assert, as the line that CUDA writes to stderr.
    void (*assert_failed)(void *context, void *tag, const struct thread_place *place, const char *text);
    // NULL for a handle that names nothing.
    const struct texture *(*find_texture)(void *context, uint64_t handle);
};

struct executor_config {
    struct device_memory *memory;
    struct site_table *sites;
    struct watch *watch; // NULL runs unwatched
    uint32_t multiprocessors;
    struct executor_hooks hooks;
    enum schedule schedule;
    uint64_t seed;  // of a shuffled schedule
    uint32_t cores; // the most that one launch may use; 0 for 1. Nothing but the speed depends on it
};

struct executor *executor_new(const struct executor_config *config);
void executor_free(struct executor *executor);

// Modules are numbered from 0 in the order of loading. The text is copied. See ptx_parse_module for the root.
bool executor_load(struct executor *executor, const char *text, size_t size, const char *source_root,
                   struct ptx_error *error);
// Allocates and initialises the .global and .const variables of every module. Call it after the last load,
// and again after cudaDeviceReset, when it gives them their first values in place. False when memory runs
// out.
bool executor_place_variables(struct executor *executor);

// By mangled name, in module `module` first and then in any; -1 has no preference. NULL when there is none.
struct kernel *executor_find_kernel(struct executor *executor, int module, const char *name);
struct allocation *executor_find_variable(struct executor *executor, int module, const char *name);

uint64_t executor_instructions(const struct executor *executor);
uint64_t executor_work(const struct executor *executor);
// The part of that which launch_skip has counted.
uint64_t executor_skipped_work(const struct executor *executor);
// Comes before anything but a launch changes device memory or a texture.
void executor_note_change(struct executor *executor);
// How many blocks ran ahead of their turn, on several threads. Nothing else shows that they did.
uint64_t executor_rehearsed_blocks(const struct executor *executor);
// Likewise, the rounds of counted loops that its own thread ran by their shortcut.
uint64_t executor_counted_rounds(const struct executor *executor);

// Its name, parameters and launch bounds.
const struct ptx_function *kernel_function(const struct kernel *kernel);
uint32_t kernel_static_shared_bytes(struct kernel *kernel);

// The server has checked the geometry against the profile.
struct launch_config {
    struct kernel *kernel;
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t dynamic_shared_bytes;
    const void *parameters; // kernel_function()->parameter_bytes of them; copied
    bool cooperative;
    uint32_t resident_blocks; // how many the whole GPU would hold at once; 0 for a default
    uint32_t stack_bytes;     // cudaLimitStackSize; 0 for the default
    uint64_t stream;          // for the watchers
    void *tag;                // the server's own; given to hooks and watchers
};

enum launch_state {
    LAUNCH_RUNNING,
    LAUNCH_STALLED, // every thread waits for memory to change: only the host or another launch can help
    LAUNCH_DONE,
    LAUNCH_FAULTED,
    LAUNCH_DEADLOCKED, // threads wait for each other at barriers; a GPU would hang
    LAUNCH_UNSUPPORTED,
};

struct launch_status {
    enum launch_state state;
    int cuda_error;            // when FAULTED
    const char *unsupported;   // when UNSUPPORTED: "the instruction wgmma.fence", "dynamic parallelism"
    struct thread_place place; // unless DONE: a thread that faulted, waits, or is still going round a loop
    uint64_t instructions, work;
    uint64_t blocks_done, block_count;
    uint64_t work_since_block; // since a block last finished, or the launch began
    bool never_ends;           // proven of the loop at `place`. The launch may still fault
};

struct running_launch *launch_start(struct executor *executor, const struct launch_config *config);
// False only if it is sure to leave the allocation alone, short of running out of bounds.
bool launch_may_write(const struct running_launch *launch, const struct allocation *allocation);
// May be asked once, before it is first run. If the launch is proven to repeat the one before it to no
// effect, and needs no more than `most_work`, it is counted as if it had run, and is DONE.
bool launch_skip(struct running_launch *launch, uint64_t most_work);
// The least quantum that does not slow the launch down. It is the same for any number of cores.
uint64_t launch_slice(const struct running_launch *launch);
// Does about `quantum` work. A launch that is RUNNING or STALLED may be run again.
enum launch_state launch_run(struct running_launch *launch, uint64_t quantum);
struct launch_status launch_status(const struct running_launch *launch);
// Tells the watchers that a STALLED launch will never be helped. It becomes DEADLOCKED.
void launch_give_up(struct running_launch *launch);
void launch_free(struct running_launch *launch);

#endif
