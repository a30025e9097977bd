#include "device/exec/ops/branch.h"
#include "device/exec/ops/select.h"

enum {
    LATCH_RECORD = 3, // in place of a row: which of the activation's poll records
    TABLE_SIZE = 3,
    // Added to the clock for each round of a loop that waits on it, so that a second does not take a billion.
    TIMING_STRIDE = 4096,
};

static void jump(OP_PARAMETERS)
{
    warp_pay(warp, op);
    warp_go(branch_target(op), frame, mask, warp);
}

void branch_diverge(const struct op *op, lane_mask taken, lane_mask mask, struct warp *warp)
{
    warp->groups[0].op = op + 1;
    warp_split(warp, warp->groups, taken, branch_target(op));
    if (warp->watch)
        watch_divergent_branch(warp->watch, warp->index, warp_site(warp, op), taken, mask & ~taken);
}

static void branch(OP_PARAMETERS)
{
    branch_on(OP_PREDICATE(BRANCH_CONDITION), op, frame, mask, warp);
}

static void jump_by_table(OP_PARAMETERS)
{
    const uint32_t *indices = OP_ROW(BRANCH_CONDITION);
    const int32_t *distances = op->extra;
    warp_pay(warp, op);
    warp->launch->counts.branches++;
    EACH_LANE_IN(lane, mask)
    if (indices[lane] >= op->rows[TABLE_SIZE])
        warp_fault(warp, op, lane, FAULT_INVALID_PC);
    for (lane_mask rest = mask;;) {
        int32_t distance = distances[indices[lanes_first(rest)]];
        lane_mask same = 0;
        EACH_LANE_IN(lane, rest)
        same |= (lane_mask)(distances[indices[lane]] == distance) << lane;
        if (same == rest) {
            warp->groups[0].op = op + distance;
            return;
        }
        if (warp->watch && rest == mask)
            watch_divergent_branch(warp->watch, warp->index, warp_site(warp, op), same, mask & ~same);
        warp_split(warp, warp->groups, same, op + distance);
        rest &= ~same;
    }
}

// Parking only changes who goes first, so a loop that is wrongly taken to spin loses nothing but time.
static void park(const struct op *op, struct warp *warp)
{
    launch_needs_its_turn(warp->launch);
    warp->groups[0].op = branch_target(op);
    warp->groups[0].state = GROUP_PARKED;
    warp->writes_at_park = warp->launch->writes;
}

static void polling_latch(OP_PARAMETERS)
{
    struct poll_record *record = &warp_activation(warp)->polls[op->rows[LATCH_RECORD]];
    uint64_t round = warp->poll_total - record->total;
    bool read_the_same = round && round == record->round;
    *record = (struct poll_record){warp->poll_total, round};
    warp_pay(warp, op);
    if (read_the_same)
        park(op, warp);
    else
        warp_go(branch_target(op), frame, mask, warp);
}

static void fencing_latch(OP_PARAMETERS)
{
    warp_pay(warp, op);
    park(op, warp);
}

static void timing_latch(OP_PARAMETERS)
{
    launch_needs_its_turn(warp->launch);
    warp->launch->executor->skipped_time += TIMING_STRIDE;
    jump(op, frame, mask, warp);
}

static void guard(OP_PARAMETERS)
{
    lane_mask chosen = (OP_PREDICATE(BRANCH_CONDITION) ^ op->rows[BRANCH_INVERSION]) & mask;
    const struct op *next = chosen ? op + 1 : branch_target(op);
    next->run(next, frame, chosen ? chosen : mask, warp);
}

static void unguard(OP_PARAMETERS)
{
    op[1].run(op + 1, frame, warp->groups[0].mask, warp);
}

static void unsupported(OP_PARAMETERS)
{
    warp_unsupported(warp, op, op->extra);
}

static void trap(OP_PARAMETERS)
{
    warp_fail(warp, op, lanes_first(mask), BAD_TRAP, 0, FAULT_LAUNCH_FAILURE);
}

bool branch_has_target(const struct op *op)
{
    return op->run == jump || op->run == branch || op->run == guard || op->run == polling_latch ||
           op->run == fencing_latch || op->run == timing_latch;
}

bool branch_goes_elsewhere(const struct op *op)
{
    return op->run == jump_by_table || call_is_return(op);
}

static uint32_t emit_at(struct binder *binder, struct op op, enum flow_kind kind)
{
    uint32_t position = binder->ops.count;
    if (kind == FLOW_GUARD)
        emit(binder, op, kind);
    else
        emit_control(binder, op, kind);
    return position;
}

uint32_t emit_jump(struct binder *binder)
{
    return emit_at(binder, (struct op){.run = jump}, FLOW_CONTROL);
}

static struct op conditional(struct binder *binder, op_handler *run, const struct ptx_operand *predicate,
                             bool unless)
{
    struct ptx_operand plain = *predicate;
    plain.negated = false;
    return (struct op){
        run, .rows = {bind_source(binder, &plain, PTX_PRED), predicate->negated != unless ? ALL_LANES : 0}};
}

uint32_t emit_branch(struct binder *binder, const struct ptx_operand *predicate, bool unless)
{
    return emit_at(binder, conditional(binder, branch, predicate, unless), FLOW_BRANCH);
}

bool emit_shortcut(struct binder *binder, const struct ptx_instruction *comparison)
{
    enum ptx_type type = comparison->types[0];
    int relation = relation_of(comparison);
    if (!ptx_is(comparison, "setp") || relation < 0 || comparison->modifier_count != 1 ||
        comparison->operand_count != 3 || (type != PTX_S32 && type != PTX_U32 && type != PTX_B32))
        return false;
    bool swapped = relation >= RELATION_GREATER;
    enum shortcut kind = relation < RELATION_LESS ? SHORTCUT_EQUAL
                         : type == PTX_S32        ? SHORTCUT_LESS
                                                  : SHORTCUT_BELOW;
    struct op op = {.run = SIMD_PICK(bind_simd_level(binder), shortcut_handler)(kind)};
    op.rows[SHORTCUT_A] = bind_source(binder, &comparison->operands[1 + swapped], type);
    op.rows[SHORTCUT_B] = bind_source(binder, &comparison->operands[2 - swapped], type);
    op.rows[SHORTCUT_INVERSION] = relation % 2 ? ALL_LANES : 0;
    emit_shortcut_op(binder, op);
    return true;
}

uint32_t emit_jump_table(struct binder *binder, const struct ptx_operand *index, int32_t *distances,
                         uint32_t count)
{
    struct op op = {.run = jump_by_table, .extra = distances};
    op.rows[BRANCH_CONDITION] = bind_source(binder, index, PTX_U32);
    op.rows[TABLE_SIZE] = count;
    return emit_at(binder, op, FLOW_BRANCH);
}

uint32_t emit_latch(struct binder *binder, enum latch_kind kind)
{
    static op_handler *const LATCHES[] = {[LATCH_PLAIN] = jump,
                                          [LATCH_POLLING] = polling_latch,
                                          [LATCH_FENCING] = fencing_latch,
                                          [LATCH_TIMING] = timing_latch};
    struct op op = {.run = LATCHES[kind]};
    if (kind == LATCH_POLLING)
        op.rows[LATCH_RECORD] = binder->routine->poll_count++;
    return emit_at(binder, op, FLOW_CONTROL);
}

uint32_t emit_guard(struct binder *binder, const struct ptx_operand *predicate)
{
    return emit_at(binder, conditional(binder, guard, predicate, false), FLOW_GUARD);
}

void emit_unguard(struct binder *binder)
{
    emit(binder, (struct op){.run = unguard}, FLOW_UNGUARD);
}

void emit_unsupported(struct binder *binder, const char *what)
{
    emit(binder, (struct op){.run = unsupported, .extra = arena_strdup(binder->arena, what)}, FLOW_OWN);
}

bool select_trap(struct binder *binder, const struct ptx_instruction *instruction)
{
    (void)instruction;
    emit(binder, (struct op){.run = trap}, FLOW_OWN);
    return true;
}
