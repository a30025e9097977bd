#ifndef WARPGRADE_DEVICE_EXEC_WARP_H
#define WARPGRADE_DEVICE_EXEC_WARP_H

// The state of a running launch. docs/executor.md explains the scheduling.
//
// A launch gives turns to its resident blocks, a block to its warps, and a warp to its groups: lanes that are
// at the same op of the same call. The running group is always groups[0]. Its ops call one another in a
// chain, which only a control op ends, after recording in the group where to go on. A fault leaves by
// longjmp.

#include "device/exec/kernel.h"
#include "device/exec/schedule.h"

#include <setjmp.h>

enum {
    BLOCK_MAX_WARPS = 32,
    BLOCK_BARRIERS = 16,
    // Instructions in one chain. It bounds the stack where the compiler makes no tail calls.
    CHAIN_FUEL = 512,
    BLOCK_SLICE = 1 << 20, // instructions
};

#define THREAD_BYTES_LIMIT (UINT64_C(1) << 30)

// What a loop read with its polling accesses in the last round.
struct poll_record {
    uint64_t total, round;
};

// One call of a routine, by some lanes of a warp.
struct activation {
    unsigned char *frame;
    struct routine *routine;
    struct activation *caller; // or the next spare one
    const struct op *call;     // in the caller
    uint64_t serial;           // greater than its callers'
    uint32_t depth;
    uint32_t site;   // of the innermost call in the student's own code
    lane_mask lanes; // those that have not returned
    uint32_t local_base, local_top;
    struct taint *taints; // by row, in use only when `tainted`
    bool tainted;
    struct poll_record polls[];
};

enum group_state {
    GROUP_READY,
    GROUP_PARKED,     // seems to spin, so the others go first
    GROUP_GATHERING,  // its op needs other lanes of the warp
    GROUP_AT_BARRIER, // its op is a block barrier
};

struct group {
    const struct op *op;
    struct activation *activation;
    lane_mask mask;
    enum group_state state;
};

struct warp {
    int32_t fuel;
    int32_t first_fuel, turn_fuel; // what the chain began with, and what its turn had left by then
    uint32_t group_count;
    uintptr_t horizon; // the chain ends at or past this op, where other lanes wait
    struct running_launch *launch;
    struct block *block;
    struct watch_block *watch; // NULL when unwatched
    unsigned char *shared;     // at SHARED_START
    uint32_t shared_bytes;
    uint32_t index, bit; // in the block
    uint32_t call_site;  // the running activation's
    lane_mask live;
    lane_mask gathering;
    lane_mask carry;
    lane_mask refused; // their last error is a launch that was refused
    bool tracking;     // whether registers carry taint
    uint32_t long_turns;
    lane_mask threads; // the lanes that exist
    struct activation *root;
    struct group groups[WARP_LANES];

    uint64_t sample; // of its state, which endless.c waits to see again
    uint32_t sample_count;
    uint64_t calls;
    uint64_t poll_total;     // a sum of hashes of what polling accesses have read
    uint64_t writes_at_park; // the launch's
    unsigned char *local;    // `local_stride` bytes for each lane, from LOCAL_START
    uint32_t local_stride;
    lane_mask *local_unset;     // by word: the lanes that have not written it; NULL when unwatched
    struct taint *local_taints; // by word; NULL until some is undefined
    uint32_t thread_index[3][WARP_LANES];
};

struct barrier {
    uint32_t waiting;  // a bit for each warp
    uint32_t arrived;  // warps, waiting or not
    uint32_t expected; // warps, or 0 for the whole block
    uint32_t voters, votes;
    struct barrier_arrival *arrivals; // only when watched
    uint32_t arrival_count;
};

// A place for a resident block. The next block takes it over with its warps' frames.
struct block {
    uint32_t index[3];
    uint64_t number;
    // Each has a bit for each warp.
    uint32_t live;
    uint32_t ready;
    uint32_t turns;   // the ready ones still to run in this pass
    uint32_t syncing; // at __syncthreads(), but not yet counted by barrier 0

    uint32_t busy_barriers;
    bool spun;
    struct watch_block *watch;
    unsigned char *shared; // from address 0
    struct barrier barriers[BLOCK_BARRIERS];
    struct warp warps[];
};

// What the blocks did since the first resident one last had its turn.
struct round {
    size_t cursor;
    uint64_t writes; // the launch's, at the start
    uint64_t slice_end;
    bool finished_block, worked, spun;
};

// When the next wave comes, and how large it is. Only the speed depends on it.
struct pacing {
    uint64_t resume_at, rest; // work
    unsigned doublings;
};

struct running_launch {
    struct launch_counts counts;
    uint64_t writes; // grows with whatever could end another thread's wait
    uint64_t work;
    uint32_t samples_left; // for endless.c
    struct executor *executor;
    struct launch_config config;
    struct launch_status status;
    struct arena *arena;
    uint64_t serial;
    uint64_t clock_base;
    uint32_t warp_count;
    uint32_t shared_bytes;
    struct family *family;        // NULL until a kernel launches another
    struct allocation *workspace; // for a grid barrier
    struct watch_launch *watch;
    struct watch_launch_info info;
    struct leftovers *leftovers; // NULL until the launch proves large
    struct rehearsal *rehearsal; // NULL unless this is a thread's private copy
    struct pacing pacing;

    // For repeat.c.
    bool may_repeat, needed_its_turn;
    uint64_t work_before, changes_before; // the executor's
    unsigned char *snapshot; // of the buffers that it may write; NULL unless it is being examined

    struct block **resident;
    size_t resident_count;
    struct block_sequence blocks;
    uint64_t work_at_block, slices_since_block; // since a block last finished
    struct thread_place endless_place;
    struct round round;
    uint64_t pause_at; // work
    uint64_t idle_rounds, quiet_rounds;
    struct warp *last_warp;
    jmp_buf stop;
};

static inline bool launch_must_pause(const struct running_launch *launch)
{
    return launch->work >= launch->pause_at || launch->counts.warp_instructions >= launch->round.slice_end;
}

static inline uint32_t warp_site(const struct warp *warp, const struct op *op)
{
    return op->site ? op->site : warp->call_site;
}

static inline struct activation *warp_activation(const struct warp *warp)
{
    return warp->groups[0].activation;
}

static inline unsigned char *warp_local(const struct warp *warp, unsigned lane, uint32_t address)
{
    return warp->local + (size_t)lane * warp->local_stride + (address - LOCAL_START);
}

// A control op's `mode` is the number of instructions since the one before it.
LANES_INLINE void warp_pay(struct warp *warp, const struct op *op)
{
    warp->fuel -= (int32_t)op->mode;
}

// In instructions. A turn ends at the first control op that leaves none, wherever its chains end.
LANES_INLINE int32_t warp_turn_left(const struct warp *warp)
{
    return warp->turn_fuel - (warp->first_fuel - warp->fuel);
}

// Ends a control op whose lanes all go on at `next`.
LANES_INLINE void warp_go(const struct op *next, unsigned char *frame, lane_mask mask, struct warp *warp)
{
    if (warp->fuel > 0 && (uintptr_t)next < warp->horizon)
        next->run(next, frame, mask, warp);
    else
        warp->groups[0].op = next;
}

// warp.c

void warp_begin(struct warp *warp);
// Gives the block's warps their `turns`, unless the launch must pause first. Each runs until it exits, waits,
// spins, or has had its share.
void warps_take_turns(struct running_launch *launch, struct block *block);
// Moves some but not all lanes of a group into a new ready one at `op`.
struct group *warp_split(struct warp *warp, struct group *group, lane_mask lanes, const struct op *op);
// Counts what its chain has run so far, when the launch stops in the middle of it.
void warp_break_off(struct warp *warp);
// Ends the running group's lanes.
void warp_exit(struct warp *warp);
// Ends a list of ops that is run apart from its routine.
op_handler op_stop;
// Runs an op that is not a control op, without its successors.
void warp_run_alone(const struct op *op, op_handler *run, unsigned char *frame, lane_mask mask,
                    struct warp *warp);
struct thread_place warp_place(const struct warp *warp, unsigned lane, uint32_t site);
// Stops the launch for a reason that no memory access explains, and tells the watchers.
_Noreturn void warp_fail(struct warp *warp, const struct op *op, unsigned lane, enum bad_access_kind problem,
                         uint64_t address, int cuda_error);
uint64_t warp_clock(const struct warp *warp);

// activation.c

// `caller` is NULL for the kernel's. It stops the launch when the stack overflows.
struct activation *activation_new(struct warp *warp, struct routine *routine, struct activation *caller,
                                  const struct op *call);
// So that what an earlier call read is not taken for a round of a spin.
void activation_forget_polls(struct activation *activation, const struct warp *warp);
// Makes the activation a spare once all its lanes have left, unless it is the kernel's.
void activation_leave(struct activation *activation, lane_mask lanes);
void activation_release(struct activation *activation);
// Makes local addresses below `top` valid, or stops the launch.
void activation_grow(struct warp *warp, const struct op *op, struct activation *activation, uint64_t top);
void activation_free_spares(struct kernel *kernel);
void warp_free_local(struct warp *warp);
// Between blocks: gives it zeroed local memory of that size.
void warp_replace_local(struct warp *warp, uint32_t stride);

// block.c

enum block_outcome {
    BLOCK_DONE,
    BLOCK_PAUSED,
    BLOCK_SPUN,
};

struct block *block_new(struct running_launch *launch);
// The bytes at `block->shared`.
size_t block_shared_reach(const struct running_launch *launch);
// Starts a block in this place.
void block_begin(struct running_launch *launch, struct block *block, uint64_t number);
enum block_outcome block_run(struct running_launch *launch, struct block *block);
void block_end(struct running_launch *launch, struct block *block);
void block_free(struct running_launch *launch, struct block *block);
// Of all that decides what its threads do next, apart from memory.
uint64_t block_hash(const struct running_launch *launch, const struct block *block);

// leftovers.c

// Of a block that has ended. NULL if they are too large to restore for each block.
struct leftovers *leftovers_keep(struct running_launch *launch, const struct block *block);
void leftovers_restore(const struct running_launch *launch, struct block *block);

// launch.c

// As launch_start and the rest, for one kernel without those that it launches. `family` is NULL for the
// host's.
struct running_launch *grid_start(struct executor *executor, const struct launch_config *config,
                                  struct family *family);
enum launch_state grid_run(struct running_launch *launch, uint64_t quantum);
struct launch_status grid_status(const struct running_launch *launch);
void grid_give_up(struct running_launch *launch);
void grid_free(struct running_launch *launch);

_Noreturn void launch_stop(struct running_launch *launch, enum launch_state state, struct thread_place place);
// Counts memory against what all threads may hold. False when that is too much.
bool launch_charge(struct running_launch *launch, uint64_t bytes);

// Comes before anything that depends on when it is done, or has an effect outside device memory. A block that
// is only being rehearsed ends here, and the launch's repeats are not skipped.
static inline void launch_needs_its_turn(struct running_launch *launch)
{
    launch->needed_its_turn = true;
    if (launch->rehearsal)
        launch_stop(launch, LAUNCH_STALLED, (struct thread_place){0});
}

// Whether it may yet be proven to change nothing.
static inline bool launch_is_examined(const struct running_launch *launch)
{
    return launch->snapshot && !launch->needed_its_turn;
}

// Makes launch_run return soon, even from a long slice.
void launch_pause_soon(struct running_launch *launch);

// Frees its blocks and tells the watchers, once it is over or given up.
void launch_wind_up(struct running_launch *launch);

// repeat.c

void repeat_note_end(struct running_launch *launch);

// stuck.c

// A thread that is still going, at the loop that it is in: of this warp, and of any in its block.
struct thread_place stuck_place_of_warp(const struct warp *warp);
struct thread_place stuck_place(const struct warp *warp);
// Tells the watchers why the block cannot go on, and gives a thread that waits.
struct thread_place stuck_report(const struct running_launch *launch, const struct block *block);

// endless.c

// After a chain. It sets `never_ends` if it can.
void endless_sample(struct warp *warp);

#endif
