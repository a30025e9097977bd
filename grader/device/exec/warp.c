// Which lanes of a warp run next.
#include "device/exec/ops/sync.h"
#include "device/exec/taint.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    TURN_INSTRUCTIONS = 1 << 15,
    // Lanes that have kept others waiting for this many whole turns may be spinning in a way that went
    // unseen.
    PATIENCE = 32,
};

void warp_charge(struct warp *warp, uint64_t work)
{
    warp->launch->work += work;
}

void warp_count_tensor_product(struct warp *warp)
{
    warp->launch->counts.tensor_products++;
}

struct device_memory *warp_memory(const struct warp *warp)
{
    return warp->launch->executor->config.memory;
}

const struct allocation *warp_texels(struct warp *warp, uint64_t address)
{
    struct allocation *allocation = memory_find(warp_memory(warp), address);
    // A fetch leaves no record, and the first read of a managed page is itself a change.
    if (allocation && (launch_may_write(warp->launch, allocation) || allocation->kind != ALLOCATION_DEVICE))
        launch_needs_its_turn(warp->launch);
    return allocation;
}

const struct texture *warp_texture(const struct warp *warp, uint64_t handle)
{
    const struct executor_hooks *hooks = &warp->launch->executor->config.hooks;
    return hooks->find_texture ? hooks->find_texture(hooks->context, handle) : NULL;
}

lane_mask *warp_carry(struct warp *warp)
{
    return &warp->carry;
}

uint64_t warp_clock(const struct warp *warp)
{
    const struct running_launch *launch = warp->launch;
    return launch->clock_base + launch->counts.warp_instructions + launch->executor->skipped_time +
           (uint64_t)(warp->first_fuel - warp->fuel);
}

struct thread_place warp_place(const struct warp *warp, unsigned lane, uint32_t site)
{
    struct thread_place place = {.site = site};
    for (unsigned axis = 0; axis < 3; axis++) {
        place.block[axis] = warp->block->index[axis];
        place.thread[axis] = warp->thread_index[axis][lane];
    }
    return place;
}

void warp_fault(struct warp *warp, const struct op *op, unsigned lane, int cuda_error)
{
    warp->launch->status.cuda_error = cuda_error;
    launch_stop(warp->launch, LAUNCH_FAULTED, warp_place(warp, lane, warp_site(warp, op)));
}

void warp_fail(struct warp *warp, const struct op *op, unsigned lane, enum bad_access_kind problem,
               uint64_t address, int cuda_error)
{
    launch_needs_its_turn(warp->launch);
    struct bad_access bad = {
        .problem = problem,
        .space = PTX_LOCAL,
        .site = warp_site(warp, op),
        .thread = warp->index * WARP_LANES + lane,
        .address = address,
        .faults = true,
    };
    if (warp->watch)
        watch_bad_access(warp->watch, &bad);
    warp_fault(warp, op, lane, cuda_error);
}

void warp_unsupported(struct warp *warp, const struct op *op, const char *what)
{
    warp->launch->status.unsupported = arena_strdup(warp->launch->executor->arena, what);
    launch_stop(warp->launch, LAUNCH_UNSUPPORTED,
                warp_place(warp, lanes_first(warp->groups[0].mask), warp_site(warp, op)));
}

void op_stop(OP_PARAMETERS)
{
}

void warp_run_alone(const struct op *op, op_handler *run, unsigned char *frame, lane_mask mask,
                    struct warp *warp)
{
    struct op pair[2];
    pair[0] = *op;
    pair[1].run = op_stop;
    run(pair, frame, mask, warp);
}

// A warp keeps the kernel's frame from block to block, and with it all that the setup computed.
static void set_up(struct warp *warp)
{
    struct routine *routine = warp->launch->config.kernel->routines[0];
    warp->root = activation_new(warp, routine, NULL, NULL);
    warp->groups[0] = (struct group){routine->ops, warp->root, warp->threads, GROUP_READY};
    for (const struct op *op = routine->setup; op && op < routine->setup + routine->setup_count; op++)
        warp_run_alone(op, op->run, warp->root->frame, ALL_LANES, warp);
}

void warp_begin(struct warp *warp)
{
    warp->live = warp->threads;
    warp->watch = warp->block->watch;
    if (!warp->root)
        set_up(warp);
    struct activation *root = warp->root;
    if (warp->tracking) {
        free(warp->local_taints);
        warp->local_taints = NULL;
        warp->tracking = root->tainted = false;
    }
    root->lanes = warp->threads;
    root->local_top = root->local_base + root->routine->local_bytes;
    warp->groups[0] = (struct group){root->routine->ops, root, warp->threads, GROUP_READY};
    warp->group_count = 1;
    warp->long_turns = warp->refused = warp->carry = 0;
    if (root->routine->poll_count)
        activation_forget_polls(root, warp);
}

struct group *warp_split(struct warp *warp, struct group *group, lane_mask lanes, const struct op *op)
{
    group->mask &= ~lanes;
    warp->groups[warp->group_count] = (struct group){op, group->activation, lanes, GROUP_READY};
    return &warp->groups[warp->group_count++];
}

void warp_exit(struct warp *warp)
{
    lane_mask lanes = warp->groups[0].mask;
    for (struct activation *activation = warp_activation(warp), *caller; activation->caller;
         activation = caller) {
        caller = activation->caller;
        activation_leave(activation, lanes);
    }
    warp->live &= ~lanes;
    if (--warp->group_count)
        warp->groups[0] = warp->groups[warp->group_count];
}

// The latest call goes first, and in it the lowest op. Ops are laid out so that lanes which are behind always
// catch up with those that wait where the paths meet.
static bool goes_before(const struct group *a, const struct group *b)
{
    return a->activation == b->activation ? a->op < b->op : a->activation->serial > b->activation->serial;
}

__attribute__((noinline)) static bool choose_among_groups(struct warp *warp)
{
    struct group *groups = warp->groups, *best = NULL;
    for (struct group *group = groups; group < groups + warp->group_count; group++)
        if (group->state == GROUP_READY && (!best || goes_before(group, best)))
            best = group;
    if (!best)
        return false;
    struct group chosen = *best;
    *best = groups[0];
    for (uint32_t i = warp->group_count - 1; i > 0; i--) {
        if (groups[i].state != GROUP_READY || groups[i].activation != chosen.activation)
            continue;
        if (groups[i].op == chosen.op) {
            chosen.mask |= groups[i].mask;
            groups[i] = groups[--warp->group_count];
        } else if ((uintptr_t)groups[i].op < warp->horizon) {
            warp->horizon = (uintptr_t)groups[i].op;
        }
    }
    groups[0] = chosen;
    return true;
}

// Makes groups[0] the one to run, joined by all that are at the same op. False when none is ready.
static inline bool choose_group(struct warp *warp)
{
    warp->horizon = warp->tracking ? 0 : UINTPTR_MAX;
    if (warp->group_count == 1)
        return warp->groups[0].state == GROUP_READY;
    return warp->group_count && choose_among_groups(warp);
}

static inline uint32_t count_chain(struct running_launch *launch, struct warp *warp, lane_mask mask)
{
    uint32_t spent = (uint32_t)(warp->first_fuel - warp->fuel);
    struct launch_counts *counts = &launch->counts;
    warp->first_fuel = warp->fuel;
    counts->warp_instructions += spent;
    launch->work += spent;
    counts->lane_instructions +=
        (uint64_t)spent * (__builtin_expect(mask == ALL_LANES, true) ? WARP_LANES : lanes_count(mask));
    return spent;
}

void warp_break_off(struct warp *warp)
{
    count_chain(warp->launch, warp, warp->groups[0].mask);
}

static inline uint32_t run_chain(struct running_launch *launch, struct warp *warp, uint32_t turn_fuel)
{
    const struct group *group = warp->groups;
    const struct op *op = group->op;
    lane_mask mask = group->mask;
    warp->call_site = group->activation->site;
    warp->turn_fuel = (int32_t)turn_fuel;
    warp->fuel = warp->first_fuel = MIN(warp->turn_fuel, CHAIN_FUEL);
    (warp->tracking ? taint_run : op->run)(op, group->activation->frame, mask, warp);
    uint32_t spent = count_chain(launch, warp, mask);
    if (__builtin_expect(warp->gathering != 0, false))
        collective_settle(warp);
    if (__builtin_expect(launch->samples_left != 0, false))
        endless_sample(warp);
    return spent;
}

static bool unpark(struct warp *warp)
{
    bool any = false;
    for (uint32_t i = 0; i < warp->group_count; i++) {
        if (warp->groups[i].state == GROUP_PARKED) {
            warp->groups[i].state = GROUP_READY;
            any = true;
        }
    }
    return any;
}

static inline void retire(struct block *block, struct warp *warp)
{
    block->ready &= ~warp->bit;
    block->live &= ~warp->bit;
    if (block->busy_barriers)
        barrier_note_exit(block, warp->launch);
}

// With no group ready. True when the turn can go on after all.
static bool settle(struct warp *warp)
{
    struct block *block = warp->block;
    if (unpark(warp)) {
        bool may_have_changed = warp->launch->writes != warp->writes_at_park;
        block->spun |= !may_have_changed;
        return may_have_changed;
    }
    if (!warp->live) {
        retire(block, warp);
        return false;
    }
    block->ready &= ~warp->bit;
    return barrier_arrive(warp);
}

static void end_long_turn(struct warp *warp)
{
    warp->launch->round.worked = true;
    if (warp->group_count < 2 || ++warp->long_turns < PATIENCE)
        return;
    launch_needs_its_turn(warp->launch);
    warp->long_turns = 0;
    bool any_ready = choose_group(warp);
    // Parked lanes otherwise wait until no others are ready, which may be never.
    if (!unpark(warp) && any_ready)
        warp->groups[0].state = GROUP_PARKED;
}

__attribute__((noinline)) static void take_turn(struct running_launch *launch, const struct block *block,
                                                struct warp *warp, uint32_t spent)
{
    while (block->ready & warp->bit) {
        if (spent >= TURN_INSTRUCTIONS) {
            end_long_turn(warp);
            return;
        }
        if (choose_group(warp))
            spent += run_chain(launch, warp, TURN_INSTRUCTIONS - spent);
        else if (!settle(warp))
            return;
    }
}

// Most turns are one chain of a warp that has not diverged, which ends at __syncthreads() or by exiting.
static inline void start_turn(struct running_launch *launch, struct block *block, struct warp *warp)
{
    uint32_t spent = 0;
    if (__builtin_expect(warp->group_count == 1 && warp->groups[0].state == GROUP_READY && !warp->tracking,
                         true)) {
        warp->horizon = UINTPTR_MAX;
        spent = run_chain(launch, warp, TURN_INSTRUCTIONS);
        if (!(block->ready & warp->bit))
            return;
        if (!warp->live) {
            retire(block, warp);
            return;
        }
    }
    take_turn(launch, block, warp, spent);
}

void warps_take_turns(struct running_launch *launch, struct block *block)
{
    uint32_t turns = block->turns;
    bool lowest_first = launch->blocks.schedule == SCHEDULE_FORWARD;
    while (turns && !launch_must_pause(launch)) {
        unsigned index =
            __builtin_expect(lowest_first, true)
                ? lanes_first(turns)
                : sequence_pick_warp(
                      &launch->blocks, turns,
                      hash_mix(block->number, launch->round.slice_end - launch->counts.warp_instructions));
        turns &= ~(UINT32_C(1) << index);
        launch->last_warp = &block->warps[index];
        start_turn(launch, block, launch->last_warp);
    }
    block->turns = turns;
}
