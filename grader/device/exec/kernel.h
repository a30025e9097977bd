#ifndef WARPGRADE_DEVICE_EXEC_KERNEL_H
#define WARPGRADE_DEVICE_EXEC_KERNEL_H

// The loaded modules, and each kernel with all the functions that it can reach. A function is decoded anew
// for each kernel that calls it, so that the addresses of shared variables are constants.

#include "base/buffer.h"
#include "base/map.h"
#include "device/exec/op.h"
#include "device/watch/watch.h"

// Generic addresses of the spaces that are not in the table of allocations. Constant memory is in that table.
#define WINDOW_SIZE (UINT64_C(1) << 32)
#define SHARED_WINDOW (MEMORY_WINDOWS_BASE + 1 * WINDOW_SIZE)
#define LOCAL_WINDOW (MEMORY_WINDOWS_BASE + 2 * WINDOW_SIZE)
#define PARAMETER_WINDOW (MEMORY_WINDOWS_BASE + 3 * WINDOW_SIZE)
#define CODE_WINDOW (MEMORY_WINDOWS_BASE + 4 * WINDOW_SIZE)

// In place of "cuda", in the name of a runtime call that a kernel makes.
#define DEVICE_RUNTIME_PREFIX "__cudaCDP2"

enum {
    SHARED_START = 1024,   // a GPU keeps the addresses below for itself
    SHARED_GRANULE = 128,  // what a block is given is a multiple of this
    SHARED_SCRATCH = 1024, // the part that cooperative groups borrow for tiles of several warps
    LOCAL_START = 1 << 16,
    LOCAL_LIMIT = 512 * 1024, // for each thread
};

static inline uint64_t round_up(uint64_t size, uint64_t power_of_two)
{
    return (size + power_of_two - 1) & -power_of_two;
}

struct loaded_module {
    const struct ptx_module *ptx;
    struct allocation **variables; // by index; NULL unless placed
    struct kernel **kernels;       // by function index; NULL until looked up
    uint64_t first_function;       // functions are numbered across modules
};

// The latest launch that ran to its end with nothing else going on.
struct repeats {
    struct launch_config config;
    struct buffer parameters;
    struct launch_status status;
    uint64_t runs; // in a row
    bool changes_nothing;
    uint64_t work_at_end, changes_at_end;
    uint64_t changes; // the calls of executor_note_change
    uint64_t skipped_work;
};

struct executor {
    struct executor_config config;
    struct arena *arena;
    enum simd_level simd;
    struct loaded_module *modules;
    size_t module_count;
    uint64_t function_count;
    uint64_t instructions, work;
    uint64_t skipped_time; // what sleeps and waits on the clock have added to it
    uint64_t launches;
    uint64_t thread_bytes; // held by frames and local memory
    struct map *texts;     // the allocation that holds each of the runtime's strings, by the string's address
    struct buffer text;    // for printf and assert
    struct waves *waves;   // NULL until a launch is shared among threads
    uint64_t rehearsed_blocks, counted_rounds;
    struct repeats repeats;
};

// The definition that a declaration stands for, or the declaration when no module has one.
const struct ptx_function *executor_link_function(const struct executor *executor,
                                                  const struct ptx_function *function);
const struct ptx_variable *executor_link_variable(const struct executor *executor,
                                                  const struct ptx_variable *variable);
// NULL for a variable that is not in global or constant memory.
struct allocation *executor_allocation_of(const struct executor *executor,
                                          const struct ptx_variable *variable);
uint64_t executor_function_address(const struct executor *executor, const struct ptx_function *function);
const struct ptx_function *executor_function_at(const struct executor *executor, uint64_t address);

struct constant_row {
    uint32_t row;
    uint32_t lane_bytes; // 0 for a predicate
    uint64_t bits;
};

// The ops from `begin` up to `end`.
struct loop_range {
    uint32_t begin, end, site;
    const struct steering *steering; // found when it is first needed
};

struct row_extent {
    uint32_t row, bytes;
};

// A function as one kernel runs it.
//
// Its local memory starts with the parameters of calls, its own and those it makes, which only ld.param and
// st.param reach. Local variables, and parameters whose address is taken, follow from `addressable`.
struct routine {
    const struct ptx_function *function;
    size_t index; // among the kernel's
    struct ptx_body *body;
    const char *problem; // why it cannot run; else NULL
    struct origins *origins;
    uint32_t *local_offsets; // by the index of a variable in the body
    uint32_t addressable, local_bytes, local_alignment;

    // The rest is filled in by decoding.
    struct op *ops;
    struct op *setup; // a kernel's: what a warp need not compute again for each block
    uint32_t op_count, setup_count;
    bool reads_leftovers; // in its frame, from an earlier call
    uint32_t frame_bytes;
    struct row_extent *rows;
    size_t row_count;
    struct constant_row *constants;
    uint32_t constant_count;
    struct loop_range *loops; // inner ones first
    uint32_t loop_count;
    uint32_t poll_count;
    struct activation *spare;
};

// Where a pointer may come from: a variable's address, or the eight bytes at `offset` in a kernel's
// parameter.
struct origin {
    const struct ptx_variable *variable;
    uint32_t offset;
};

struct kernel {
    struct executor *executor;
    const struct ptx_function *function;
    struct routine **routines; // the kernel's own is first; NULL until prepared
    size_t routine_count;
    struct map *routine_of; // by function

    // The dynamic one is last, with no size.
    struct shared_variable *shared_variables;
    size_t shared_variable_count;
    struct map *shared_position;  // by variable, plus 1
    uint32_t static_shared_bytes; // as ptxas counts them
    uint32_t scratch_offset;
    uint32_t dynamic_offset;
    bool has_scratch;

    bool has_ordering;
    bool writes_known;
    struct origin *written;
    size_t written_count;
};

// Finds what the kernel can reach, and lays out its shared and local memory. Later calls do nothing.
void kernel_prepare(struct kernel *kernel);
// NULL for a function with no body.
struct routine *kernel_routine(const struct kernel *kernel, const struct ptx_function *function);
// NULL for a variable in another space.
const struct shared_variable *kernel_shared_variable(const struct kernel *kernel,
                                                     const struct ptx_variable *variable);

// Later calls do nothing. What cannot be decoded becomes an op that says so when it is run.
void routine_decode(struct kernel *kernel, struct routine *routine);
// A copy that is aligned for running. NULL for none.
struct op *ops_keep(struct arena *arena, const struct op *ops, uint32_t count);

#endif
