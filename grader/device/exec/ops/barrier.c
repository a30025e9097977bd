// Block barriers. As on a GPU they count warps, and a warp arrives once all its live lanes have.
#include "device/exec/ops/select.h"
#include "device/exec/ops/sync.h"
#include "device/exec/parallel/rehearsal.h"

#include <stdlib.h>

// The op's rows, and numbers in their place.
enum {
    BARRIER_RESULT,
    BARRIER_NUMBER,
    BARRIER_THREADS, // 0 for the whole block
    BARRIER_VOTE,
    BARRIER_ACTION,
    BARRIER_ALIGNED,
    BARRIER_STATEMENT,
};

enum action {
    ACTION_SYNC,
    ACTION_ARRIVE,
    ACTION_COUNT,
    ACTION_AND,
    ACTION_OR,
};

static bool is_reduction(enum action action)
{
    return action == ACTION_COUNT || action == ACTION_AND || action == ACTION_OR;
}

static void wait_at_barrier(OP_PARAMETERS)
{
    warp_pay(warp, op);
    warp->groups[0].op = op;
    warp->groups[0].state = GROUP_AT_BARRIER;
}

// __syncthreads() in a warp that has not diverged only leaves a mark, for barrier_end_pass.
static void wait_for_block(OP_PARAMETERS)
{
    if (warp->group_count > 1) {
        wait_at_barrier(op, frame, mask, warp);
        return;
    }
    warp_pay(warp, op);
    warp->groups[0].op = op + 1;
    warp->block->syncing |= warp->bit;
    warp->block->ready &= ~warp->bit;
}

static uint32_t operand_of(const struct group *group, unsigned row)
{
    return ((const uint32_t *)(group->activation->frame + group->op->rows[row]))[lanes_first(group->mask)];
}

static void give_result(const struct barrier *barrier, const struct group *group)
{
    const struct op *op = group->op;
    unsigned char *frame = group->activation->frame;
    taint_clear_results(group->activation, op, group->mask);
    if (op->rows[BARRIER_ACTION] == ACTION_COUNT) {
        EACH_LANE_IN(lane, group->mask)
        ((uint32_t *)OP_ROW(BARRIER_RESULT))[lane] = barrier->votes;
        return;
    }
    bool holds =
        op->rows[BARRIER_ACTION] == ACTION_AND ? barrier->votes == barrier->voters : barrier->votes > 0;
    OP_PREDICATE(BARRIER_RESULT) =
        lanes_blend(OP_PREDICATE(BARRIER_RESULT), holds ? ALL_LANES : 0, group->mask);
}

static inline void let_go(const struct barrier *barrier, struct warp *warp)
{
    for (struct group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (barrier->voters && is_reduction(group->op->rows[BARRIER_ACTION]))
            give_result(barrier, group);
        group->op++;
        group->state = GROUP_READY;
    }
}

static void report_barrier(const struct block *block, const struct barrier_arrival *arrivals, size_t count,
                           bool whole_block)
{
    struct rehearsal *rehearsal = block->warps->launch->rehearsal;
    if (rehearsal)
        rehearsal_note_barrier(rehearsal, whole_block);
    watch_barrier(block->watch, arrivals, count, whole_block);
}

static void open_barrier(struct block *block, const struct running_launch *launch, unsigned number)
{
    struct barrier *barrier = &block->barriers[number];
    if (block->watch)
        report_barrier(block, barrier->arrivals, barrier->arrival_count,
                       barrier->expected == 0 ||
                           (barrier->expected == launch->warp_count && barrier->waiting == block->live));
    for (uint32_t rest = barrier->waiting; rest; rest &= rest - 1)
        let_go(barrier, &block->warps[lanes_first(rest)]);
    block->ready |= barrier->waiting;
    block->busy_barriers &= ~(UINT32_C(1) << number);
    *barrier = (struct barrier){.arrivals = barrier->arrivals};
}

static bool is_complete(const struct block *block, const struct running_launch *launch,
                        const struct barrier *barrier)
{
    if (!barrier->expected)
        return barrier->arrived >= lanes_count(block->live);
    uint32_t exited = launch->warp_count - lanes_count(block->live);
    return barrier->arrived >= barrier->expected ||
           (barrier->arrived + exited >= barrier->expected && barrier->waiting == block->live);
}

static struct barrier_arrival arrival_of(const struct warp *warp, const struct group *group,
                                         const struct op *op)
{
    return (struct barrier_arrival){
        .warp = warp->index,
        .mask = group->mask,
        .site = op->site ? op->site : group->activation->site,
        .instruction = op,
        .statement = op->rows[BARRIER_STATEMENT],
        .aligned = op->rows[BARRIER_ALIGNED],
        .waits = op->rows[BARRIER_ACTION] != ACTION_ARRIVE,
    };
}

// No barrier waits for more than BLOCK_MAX_WARPS arrivals of a warp, each with at most a group for each lane.
static void note_arrival(struct barrier *barrier, const struct warp *warp, const struct group *group)
{
    if (!barrier->arrivals)
        barrier->arrivals = malloc(sizeof *barrier->arrivals * BLOCK_MAX_WARPS * WARP_LANES);
    if (!barrier->arrivals)
        error_out_of_memory();
    barrier->arrivals[barrier->arrival_count++] = arrival_of(warp, group, group->op);
}

static void count_votes(struct barrier *barrier, const struct group *group)
{
    const lane_mask *votes = (const lane_mask *)(group->activation->frame + group->op->rows[BARRIER_VOTE]);
    barrier->voters += lanes_count(group->mask);
    barrier->votes += lanes_count(*votes & group->mask);
}

bool barrier_arrive(struct warp *warp)
{
    struct group *first = warp->groups, *end = first + warp->group_count;
    for (const struct group *group = first; group < end; group++)
        if (group->state != GROUP_AT_BARRIER ||
            (group != first && operand_of(group, BARRIER_NUMBER) != operand_of(first, BARRIER_NUMBER)))
            return false;
    uint32_t number = operand_of(first, BARRIER_NUMBER), threads = operand_of(first, BARRIER_THREADS);
    if (number >= BLOCK_BARRIERS || threads % WARP_LANES || threads > BLOCK_MAX_WARPS * WARP_LANES)
        warp_fault(warp, first->op, lanes_first(first->mask), FAULT_ILLEGAL_INSTRUCTION);

    struct block *block = warp->block;
    struct barrier *barrier = &block->barriers[number];
    bool waits = false;
    for (const struct group *group = first; group < end; group++) {
        waits |= group->op->rows[BARRIER_ACTION] != ACTION_ARRIVE;
        if (is_reduction(group->op->rows[BARRIER_ACTION]))
            count_votes(barrier, group);
        if (warp->watch)
            note_arrival(barrier, warp, group);
    }
    barrier->expected = threads / WARP_LANES;
    barrier->arrived++;
    block->busy_barriers |= UINT32_C(1) << number;
    if (waits) {
        barrier->waiting |= warp->bit;
    } else {
        let_go(barrier, warp);
        block->ready |= warp->bit;
        warp->launch->writes++;
    }
    if (is_complete(block, warp->launch, barrier))
        open_barrier(block, warp->launch, number);
    return !waits;
}

static void report_sync(const struct block *block, uint32_t warps)
{
    struct barrier_arrival arrivals[BLOCK_MAX_WARPS];
    size_t count = 0;
    for (; warps; warps &= warps - 1) {
        const struct warp *warp = &block->warps[lanes_first(warps)];
        arrivals[count++] = arrival_of(warp, warp->groups, warp->groups[0].op - 1);
    }
    report_barrier(block, arrivals, count, true);
}

void barrier_end_pass(struct block *block)
{
    uint32_t warps = block->syncing;
    block->syncing = 0;
    if (warps == block->live && !(block->busy_barriers & 1)) {
        if (block->watch)
            report_sync(block, warps);
        block->ready = warps;
        return;
    }
    for (; warps; warps &= warps - 1) {
        struct warp *warp = &block->warps[lanes_first(warps)];
        warp->groups[0].op--;
        warp->groups[0].state = GROUP_AT_BARRIER;
        barrier_arrive(warp);
    }
}

void barrier_note_exit(struct block *block, struct running_launch *launch)
{
    for (uint32_t rest = block->busy_barriers; rest; rest &= rest - 1) {
        unsigned number = lanes_first(rest);
        if (block->barriers[number].waiting && is_complete(block, launch, &block->barriers[number]))
            open_barrier(block, launch, number);
    }
}

// bar.sync number [, threads]    bar.red.op result, number [, threads], vote
bool select_barrier(struct binder *binder, const struct ptx_instruction *instruction)
{
    if (ptx_has(instruction, "warp"))
        return collective_select_sync(binder, instruction);
    int action = ptx_choice(instruction, "sync arrive popc and or");
    bool reduces = is_reduction(action);
    uint32_t count = instruction->operand_count - 2 * reduces;
    if (action < 0 || reduces != ptx_has(instruction, "red") || count < 1 || count > 2 ||
        !ptx_has_only(instruction, "cta aligned sync arrive red popc and or"))
        return false;
    const struct ptx_operand *operands = instruction->operands + reduces;
    bool plain =
        action == ACTION_SYNC && count == 1 && operands->kind == PTX_OPERAND_INTEGER && operands->value == 0;
    struct op op = {.run = plain ? wait_for_block : wait_at_barrier};
    op.rows[BARRIER_ACTION] = (uint32_t)action;
    op.rows[BARRIER_ALIGNED] = ptx_is(instruction, "bar") || ptx_has(instruction, "aligned");
    op.rows[BARRIER_STATEMENT] = instruction->location.statement;
    op.rows[BARRIER_NUMBER] = bind_source(binder, &operands[0], PTX_U32);
    op.rows[BARRIER_THREADS] =
        count == 2 ? bind_source(binder, &operands[1], PTX_U32) : bind_constant(binder, 0, PTX_U32);
    if (reduces) {
        op.rows[BARRIER_VOTE] = bind_source(binder, &operands[count], PTX_PRED);
        op.rows[BARRIER_RESULT] =
            bind_result(binder, instruction->operands, action == ACTION_COUNT ? PTX_U32 : PTX_PRED);
    }
    emit_control(binder, op, FLOW_CONTROL);
    return true;
}
