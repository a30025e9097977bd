/* What the executor and the server tell the watchers. Watchers only look: they change nothing that a program
 * sees.
 *
 * Events come a warp at a time, in the order of execution. Blocks mostly run one after another, but several
 * blocks and several launches can be in progress at once. Thread t of a block is lane t % 32 of warp t / 32.
 *
 * Undefined values. Registers cost nothing to track until watch_load returns undefined lanes. From then on
 * that warp carries a `struct taint` beside each register: moves, selects and shuffles copy it, and
 * arithmetic also marks it `computed`. A store hands it back to the watchers with the value, and
 * watch_undefined_use tells when it decides a branch or an address, or is printed. Which of these is a
 * finding is for the watchers to say. */
#ifndef WARPGRADE_DEVICE_WATCH_WATCH_H
#define WARPGRADE_DEVICE_WATCH_WATCH_H

#include "device/exec/executor.h"
#include "device/exec/lanes.h"
#include "device/memory/memory.h"

struct watch;
struct watch_launch;
struct watch_block;

/* Code */

struct code_mark;

/* Shows the watchers a function that is about to be decoded, with the site of each instruction. The result,
 * unless NULL, has an entry for each instruction: where that is not NULL, they want watch_reached before it.
 */
struct code_mark *const *watch_mark_code(struct watch *watch, const struct ptx_body *body,
                                         const uint32_t *sites);
void watch_reached(struct watch_block *block, uint32_t warp, lane_mask mask, struct code_mark *code_mark);
/* Whether metrics are wanted. They need every launch to be run, and its events in one order. */
bool watch_measures(const struct watch *watch);

/* Launches and blocks */

struct shared_variable {
    const char *name; /* mangled */
    uint32_t offset;  /* in the block's shared memory */
    uint32_t size;
    uint32_t element_size; /* a guess: its alignment */
    bool is_dynamic;
    bool starts_zeroed; /* what the driver reserves for cooperative groups */
};

/* Valid until watch_launch_end. */
struct watch_launch_info {
    const struct launch_config *config;
    const char *kernel;    /* mangled */
    uint32_t shared_bytes; /* static and dynamic */
    const struct shared_variable *shared_variables;
    size_t shared_variable_count;
    /* When every global store and atomic could be traced to a parameter or a variable, the kernel writes to
     * no other allocation than these, short of running out of bounds. */
    bool writes_known;
    struct allocation *const *written;
    size_t written_count;
    bool is_child;     /* a kernel launched it, and it has that kernel's tag and stream */
    bool has_ordering; /* it may run an atomic, a fence, or a volatile or ordered access */
};

struct watch_launch *watch_launch_begin(struct watch *watch, const struct watch_launch_info *info);
/* Also comes, after the end of its blocks, for a launch that did not finish. */
void watch_launch_end(struct watch_launch *launch, const struct launch_status *status);
/* In place of all its blocks: it would get just the events of the launch before it. False, with nothing
 * changed, if the watchers need them all the same. */
bool watch_repeat_launch(struct watch_launch *launch);
/* `number` counts blocks with x fastest. */
struct watch_block *watch_block_begin(struct watch_launch *launch, uint64_t number);
void watch_block_end(struct watch_block *block);

/* Accesses */

enum access_kind {
    ACCESS_LOAD,
    ACCESS_STORE,
    ACCESS_ATOMIC
};

enum access_order {
    ORDER_PLAIN,
    ORDER_VOLATILE,
    ORDER_RELAXED, /* atomicAdd and its kin */
    ORDER_ACQUIRE,
    ORDER_RELEASE,
    ORDER_ACQUIRE_RELEASE, /* also membar and fence.sc */
};

enum access_scope {
    SCOPE_BLOCK,
    SCOPE_DEVICE,
    SCOPE_SYSTEM
};

enum atomic_operation {
    ATOMIC_ACCUMULATE, /* add, inc, dec, xor, and an mbarrier's */
    ATOMIC_BOUND,      /* min, max, and, or: doing it twice changes nothing */
    ATOMIC_EXCHANGE,
    ATOMIC_COMPARE,
};

/* Of the active lanes in one half of a warp. */
enum access_shape {
    SHAPE_NONE,       /* no lane is active */
    SHAPE_UNIFORM,    /* all are at `first` */
    SHAPE_CONTIGUOUS, /* lane i is at first + (i % 16) * size; `first` wraps below 0 if lane 0 would */
    SHAPE_SCATTERED,
};

struct taint {
    lane_mask undefined;
    lane_mask computed; /* those of them that went through arithmetic */
    uint32_t origin;    /* what watch_load gave for one of them */
};

enum {
    ACCESS_MAX_ELEMENTS = 8
};

/* The lanes of one instruction that fall, aligned and within bounds, in one allocation or in shared memory.
 * Offsets count from `bytes`. Local, constant and parameter memory give no such event. */
struct access {
    enum access_kind kind;
    enum access_order order;
    enum access_scope scope;
    uint32_t site;
    uint32_t warp;
    lane_mask mask;
    uint32_t size;                 /* bytes for each lane */
    uint32_t elements;             /* 4 for a .v4 */
    bool continues;                /* more lanes of the same instruction as the last event */
    struct allocation *allocation; /* NULL for shared memory */
    const unsigned char *bytes;    /* as they are before a store or an atomic */
    enum access_shape shapes[2];
    uint64_t first[2];
    const uint64_t *offsets;   /* one for each lane; only valid in a half that is SCATTERED */
    const void *values;        /* a store's: `size` bytes for each of the 32 lanes */
    const struct taint *taint; /* a store's or atomic's, one for each element; NULL when all is defined */
    lane_mask changed;         /* an atomic's lanes that wrote: all but a failed compare-and-swap */
    enum atomic_operation operation;
    bool result_unused; /* an atomic's: `red`, or no instruction reads its destination register */
};

static inline bool access_has_offsets(const struct access *access)
{
    return access->shapes[0] == SHAPE_SCATTERED || access->shapes[1] == SHAPE_SCATTERED;
}

static inline uint64_t access_offset(const struct access *access, unsigned lane)
{
    unsigned half = lane / HALF_WARP_LANES;
    if (access->shapes[half] == SHAPE_SCATTERED)
        return access->offsets[lane];
    uint64_t step = access->shapes[half] == SHAPE_CONTIGUOUS ? access->size : 0;
    return access->first[half] + step * (lane % HALF_WARP_LANES);
}

/* A load from shared memory that matters only if a store follows it before the next barrier. */
struct deferred_load {
    uint32_t site;
    lane_mask mask;
    int32_t first[2];
    uint32_t warp;
    uint16_t size;
    uint8_t shapes[2];
};

/* How a watch_block begins, and an allocation's shadow. They are here only for the function below. */
struct block_gate {
    struct deferred_load *next, *end;
    uint32_t operation;
};

struct shadow_gate {
    uint32_t quiet_in; /* the operation whose loads need no look at all */
};

static inline void watch_defer_load(struct deferred_load *into, const struct access *access)
{
    *into = (struct deferred_load){
        access->site, access->mask,           {(int32_t)access->first[0], (int32_t)access->first[1]},
        access->warp, (uint16_t)access->size, {(uint8_t)access->shapes[0], (uint8_t)access->shapes[1]}};
}

/* Whether plain loads from the allocation need no event, whatever their shape. */
static inline bool watch_skips_loads(const struct watch_block *block, const struct allocation *allocation)
{
    const struct shadow_gate *shadow = allocation->shadow;
    return shadow && shadow->quiet_in == ((const struct block_gate *)block)->operation;
}

/* The shortest way for a plain load with no scattered half. When it returns true, all was defined and
 * watch_load need not be called. */
static inline bool watch_takes_load(struct watch_block *block, const struct access *access)
{
    struct block_gate *gate = (struct block_gate *)block;
    if (access->allocation)
        return watch_skips_loads(block, access->allocation);
    if (gate->next >= gate->end)
        return false;
    watch_defer_load(gate->next++, access);
    return true;
}

/* Returns true if some lane read undefined bytes, and only then fills in one taint for each element. */
bool watch_load(struct watch_block *block, const struct access *access, struct taint *loaded);
void watch_store(struct watch_block *block, const struct access *access);
/* Lanes take their turns in order. It comes after the fact, so `bytes` are the new ones. Returns as
 * watch_load. */
bool watch_atomic(struct watch_block *block, const struct access *access, struct taint *loaded);

void watch_constant_load(struct watch_block *block, const struct access *access);

/* After the store by which a cp.async has put defined bytes in shared memory. */
void watch_copy_begun(struct watch_block *block, uint32_t warp, unsigned lane, uint32_t offset,
                      uint32_t size);
void watch_copies_committed(struct watch_block *block, uint32_t warp, lane_mask mask);
/* Each lane waits for the copies that at least so many of its commits have followed. */
void watch_copies_awaited(struct watch_block *block, uint32_t warp, lane_mask mask, uint32_t least_age);

enum bad_access_kind {
    BAD_OUT_OF_BOUNDS, /* near `allocation` or `variable`, or outside the thread's local frame */
    BAD_FREED,
    BAD_MISALIGNED,
    BAD_WILD,      /* near no allocation: null, or a host pointer */
    BAD_READ_ONLY, /* a store to constant memory */
    BAD_FREE,      /* free() in a kernel, of what malloc() there did not give */
    BAD_PRINTF,    /* a stray pointer for %s; or, at address 0, a conversion and no arguments */
    BAD_STACK,     // calls or alloca have used up the stack
    BAD_CALL,      // through a pointer that is not to a device function
    BAD_TRAP,
};

/* One lane's. */
struct bad_access {
    enum bad_access_kind problem;
    enum access_kind kind;
    enum ptx_space space; /* never generic */
    uint32_t site;
    uint32_t thread; /* within the block */
    uint32_t size;
    uint64_t address;
    int64_t offset;  /* from the start of the allocation, shared variable or local frame */
    uint64_t extent; /* the size of that */
    const struct allocation *allocation;    /* or NULL */
    const struct shared_variable *variable; /* or NULL */
    bool faults;                            /* the launch ends here, as on a GPU */
};

void watch_bad_access(struct watch_block *block, const struct bad_access *access);

enum unset_kind {
    UNSET_VARIABLE, /* in a register */
    UNSET_ARRAY,    /* or anything else in local memory */
};

/* A thread reads a variable of its own that it has not written. Gives the origin for its taint, or 0 if it is
 * not to be tracked. */
uint32_t watch_unset_read(struct watch_block *block, enum unset_kind kind, uint32_t thread, uint32_t site);

/* The same for a shuffle that reads a lane which takes no part in it. */
uint32_t watch_absent_lane(struct watch_block *block, uint32_t thread, uint32_t source_lane, uint32_t site);

enum undefined_use {
    USE_BRANCH,
    USE_ADDRESS,
    USE_PRINT
};

void watch_undefined_use(struct watch_block *block, uint32_t warp, uint32_t site, enum undefined_use use,
                         const struct taint *taint);

/* Synchronisation and control */

/* Lanes that reached a block barrier together. */
struct barrier_arrival {
    uint32_t warp;
    lane_mask mask;
    uint32_t site;
    const void *instruction; /* equal for arrivals at the same instruction */
    uint32_t statement; /* equal for the compiler's copies of one barrier, but not for two inlined calls; 0 if
                           unknown */
    bool aligned;       /* __syncthreads(): all threads must be at the same instruction */
    bool waits;         /* false for bar.arrive */
};

/* A barrier opened. Threads that have exited count as arrived and are not listed. `whole_block` is false for
 * a barrier with a thread count. Completed phases of an mbarrier come as atomics that release and acquire. */
void watch_barrier(struct watch_block *block, const struct barrier_arrival *arrivals, size_t count,
                   bool whole_block);
/* __syncwarp, which orders memory; or a shuffle, vote or matrix instruction, which only gathers the lanes.
 * `mask` is the lanes that the instruction names, those that have exited included. */
void watch_warp_sync(struct watch_block *block, uint32_t warp, lane_mask mask, uint32_t site,
                     bool orders_memory);
/* `lanes` call a shuffle, a vote or __syncwarp with the mask `named`, which leaves them out. */
void watch_unnamed_lanes(struct watch_block *block, uint32_t warp, lane_mask lanes, lane_mask named,
                         uint32_t site);
void watch_fence(struct watch_block *block, uint32_t warp, lane_mask mask, enum access_order order,
                 enum access_scope scope);
/* Only a branch that splits the lanes. `struct launch_counts` has the total. */
void watch_divergent_branch(struct watch_block *block, uint32_t warp, uint32_t site, lane_mask taken,
                            lane_mask not_taken);

/* Kept by the executor, since an event for each would be slow. */
struct launch_counts {
    uint64_t warp_instructions;
    uint64_t lane_instructions; /* 32 times the above when no lane is ever idle */
    uint64_t branches;          /* conditional ones, for each warp */
    uint64_t constant_loads;    /* these four count warp instructions too */
    uint64_t shuffles;          /* and redux, which libraries use in their place where the GPU has it */
    uint64_t votes;             /* vote and match */
    uint64_t tensor_products;   /* wmma.mma and mma */
};

static inline void launch_counts_add(struct launch_counts *to, const struct launch_counts *more)
{
    to->warp_instructions += more->warp_instructions;
    to->lane_instructions += more->lane_instructions;
    to->branches += more->branches;
    to->constant_loads += more->constant_loads;
    to->shuffles += more->shuffles;
    to->votes += more->votes;
    to->tensor_products += more->tensor_products;
}

/* Comes just before watch_launch_end. */
void watch_launch_counts(struct watch_launch *launch, const struct launch_counts *counts);

enum deadlock_kind {
    DEADLOCK_BARRIER,
    DEADLOCK_WARP_SYNC,
    DEADLOCK_SPIN
};

/* `other_site` is where another thread of the block waits, or 0. */
void watch_deadlock(struct watch_block *block, enum deadlock_kind kind, uint32_t thread, uint32_t site,
                    uint32_t other_site);
void watch_assert(struct watch_block *block, uint32_t thread, uint32_t site, const char *expression);

/* Blocks that run ahead of their turn, on other threads: see exec/parallel/wave.h. The real launch must have
 * ended a block, have none in progress, and not be measured. */

/* A launch for one thread, which changes nothing outside itself and reports to nobody. Its blocks may get
 * events of control, plain accesses and unused atomics in shared memory, and loads that are ignored. */
struct watch_launch *watch_rehearsal_begin(const struct watch_launch *real);
/* After the end of a block: whether the real watchers would have learnt nothing from those events. */
bool watch_rehearsal_is_clean(const struct watch_launch *rehearsal, const struct watch_launch *real);
void watch_rehearsal_end(struct watch_launch *rehearsal);
/* These two change nothing. The first is about plain loads, and the second about one in global memory. */
bool watch_ignores_loads(const struct watch_launch *launch, const struct allocation *allocation);
bool watch_finds_defined(const struct access *access);
/* For a real block: `count` synchronisations that were found clean, the last of them a barrier of all. */
void watch_rehearsed_barrier(struct watch_block *block, uint32_t count);

/* The server's events. The executor sends the first two for module variables and the device heap. */

void watch_allocated(struct watch *watch, struct allocation *allocation, bool defined);
/* Comes before memory_release. */
void watch_released(struct watch *watch, struct allocation *allocation);

/* One side of a copy. `allocation` is NULL for the host's own memory. */
struct watch_range {
    struct allocation *allocation;
    uint64_t offset;
};

/* These come when the work is carried out. `call` is the server's number for the runtime call. */
void watch_copy(struct watch *watch, uint64_t stream, uint32_t call, struct watch_range to,
                struct watch_range from, uint64_t size);
void watch_memset(struct watch *watch, uint64_t stream, uint32_t call, struct watch_range to, uint64_t size);
/* A library routine reads this range. Gives how many of its bytes, from the first, have a value. */
uint64_t watch_library_read(struct watch *watch, uint64_t stream, uint32_t call, struct watch_range from,
                            uint64_t size);
/* Until there is a second stream, the watchers keep less. */
void watch_stream_created(struct watch *watch);
/* Work that `later` carries out from now on is ordered after all that `earlier` has finished. An event, and
 * the host, each count as a stream with a number of its own. */
void watch_stream_order(struct watch *watch, uint64_t earlier, uint64_t later);

#endif
