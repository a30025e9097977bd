// Decoding collectives, and running those whose lanes come one group at a time, perhaps at different ops.
#include "device/exec/ops/collective.h"
#include "device/exec/ops/select.h"
#include "device/exec/ops/sync.h"

#include <stdalign.h>

enum {
    COLLECTIVE_ROWS = COLLECTIVE_KIND
};

// PTX_NONE for a row that this kind does not have. A match always compares 64 bits.
static enum ptx_type row_type(enum collective_kind kind, unsigned row)
{
    bool shuffles = kind & ANY_SHUFFLE, votes = kind & ANY_VOTE, matches = kind & ANY_MATCH;
    switch (row) {
    case COLLECTIVE_RESULT:
        return kind & ANY_WAIT ? PTX_NONE : votes && kind != VOTE_BALLOT ? PTX_PRED : PTX_B32;
    case COLLECTIVE_FLAG:
        return shuffles || matches || kind == ELECT ? PTX_PRED : PTX_NONE;
    case COLLECTIVE_VALUE:
        return kind & (ELECT | ANY_WAIT) ? PTX_NONE : votes ? PTX_PRED : matches ? PTX_B64 : PTX_B32;
    case COLLECTIVE_MEMBERS:
        return PTX_B32;
    default:
        return shuffles ? PTX_B32 : PTX_NONE;
    }
}

static void copy_lanes(void *to, const void *from, enum ptx_type type, lane_mask lanes)
{
    if (type == PTX_PRED)
        *(lane_mask *)to = lanes_blend(*(lane_mask *)to, *(const lane_mask *)from, lanes);
    else if (type == PTX_B32)
        lanes_store32(to, from, lanes);
    else if (type == PTX_B64)
        lanes_store64(to, from, lanes);
}

static const uint32_t *members_of(const struct group *group)
{
    return (const uint32_t *)(group->activation->frame + group->op->rows[COLLECTIVE_MEMBERS]);
}

static enum collective_kind kind_of(const struct group *group)
{
    return group->op->rows[COLLECTIVE_KIND];
}

// The lanes that wait at an instruction of this kind with these members.
static lane_mask waiting_for(const struct warp *warp, enum collective_kind kind, uint32_t members)
{
    lane_mask lanes = 0;
    for (const struct group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (group->state != GROUP_GATHERING || kind_of(group) != kind)
            continue;
        EACH_LANE_IN(lane, group->mask)
        lanes |= (lane_mask)(members_of(group)[lane] == members) << lane;
    }
    return lanes;
}

struct taint collective_value_taint(const struct activation *activation, const struct op *op, lane_mask lanes)
{
    return op->rows[COLLECTIVE_KIND] & ANY_SHUFFLE
               ? taint_get_in(activation, op->rows[COLLECTIVE_VALUE], lanes)
               : (struct taint){0};
}

void collective_taint_results(struct warp *warp, struct activation *activation, const struct op *op,
                              lane_mask lanes, struct taint taint)
{
    taint_clear_results(activation, op, lanes);
    if (taint.undefined & lanes)
        taint_set_in(warp, activation, op->rows[COLLECTIVE_RESULT], lanes, taint);
}

// The operands are copied into one frame, and the results back.
static void run_together(struct warp *warp, const struct group *example, lane_mask lanes)
{
    alignas(64) unsigned char common[COLLECTIVE_ROWS * HIGH_HALF] = {0};
    enum collective_kind kind = kind_of(example);
    struct op op = *example->op;
    op.site = op.site ? op.site : example->activation->site;
    for (unsigned row = 0; row < COLLECTIVE_ROWS; row++)
        op.rows[row] = row * HIGH_HALF;
    struct group *end = warp->groups + warp->group_count;
    struct taint taint = {0};
    for (const struct group *group = warp->groups; group < end; group++) {
        if (!(group->mask & lanes))
            continue;
        taint = taint_join(taint, collective_value_taint(group->activation, group->op, group->mask & lanes));
        for (unsigned row = COLLECTIVE_VALUE; row < COLLECTIVE_ROWS; row++)
            copy_lanes(common + op.rows[row], group->activation->frame + group->op->rows[row],
                       row_type(kind, row), group->mask & lanes);
    }
    taint = SIMD_PICK(warp->launch->executor->simd, collective_run)(&op, common, lanes, warp, taint);
    for (struct group *group = warp->groups; group < end; group++) {
        lane_mask done = group->mask & lanes;
        if (!done)
            continue;
        for (unsigned row = 0; row < COLLECTIVE_VALUE; row++)
            copy_lanes(group->activation->frame + group->op->rows[row], common + op.rows[row],
                       row_type(kind, row), done);
        collective_taint_results(warp, group->activation, group->op, done, taint);
        if (done == group->mask)
            *group = (struct group){group->op + 1, group->activation, done, GROUP_READY};
        else
            warp_split(warp, group, done, group->op + 1);
    }
    warp->gathering &= ~lanes;
}

static const struct group *group_with(const struct warp *warp, unsigned lane)
{
    const struct group *group = warp->groups;
    while (!lanes_have(group->mask, lane))
        group++;
    return group;
}

void collective_settle(struct warp *warp)
{
    for (lane_mask rest = warp->gathering; rest;) {
        unsigned lane = lanes_first(rest);
        const struct group *group = group_with(warp, lane);
        uint32_t members = members_of(group)[lane];
        lane_mask waiting = waiting_for(warp, kind_of(group), members);
        if (!(members & warp->live & ~waiting))
            run_together(warp, group, waiting);
        rest &= ~waiting;
    }
}

// `operands` are the results, unless the kind has none, then the sources in the order of the rows.
static bool emit_collective(struct binder *binder, enum collective_kind kind,
                            const struct ptx_operand *operands, uint32_t count)
{
    struct op op = {.run = SIMD_PICK(bind_simd_level(binder), collective_handler)()};
    op.rows[COLLECTIVE_KIND] = kind;
    uint32_t next = row_type(kind, COLLECTIVE_RESULT) != PTX_NONE;
    for (unsigned row = COLLECTIVE_VALUE; row < COLLECTIVE_ROWS; row++) {
        if (row_type(kind, row) == PTX_NONE)
            continue;
        if (next >= count)
            return false;
        op.rows[row] = bind_source(binder, &operands[next++], row_type(kind, row));
    }
    bool paired = operands->kind == PTX_OPERAND_PAIR;
    if (row_type(kind, COLLECTIVE_RESULT) != PTX_NONE)
        op.rows[COLLECTIVE_RESULT] =
            bind_result(binder, paired ? &operands->items[0] : operands, row_type(kind, COLLECTIVE_RESULT));
    if (row_type(kind, COLLECTIVE_FLAG) != PTX_NONE)
        op.rows[COLLECTIVE_FLAG] = bind_result(binder, paired ? &operands->items[1] : NULL, PTX_PRED);
    emit_control(binder, op, FLOW_CONTROL);
    return next == count;
}

bool select_collective(struct binder *binder, const struct ptx_instruction *instruction)
{
    static const struct {
        const char *opcode, *mode;
        enum collective_kind kind, when_signed;
    } FORMS[] = {
        {"shfl", "up", SHUFFLE_UP, 0},
        {"shfl", "down", SHUFFLE_DOWN, 0},
        {"shfl", "bfly", SHUFFLE_BUTTERFLY, 0},
        {"shfl", "idx", SHUFFLE_INDEX, 0},
        {"vote", "all", VOTE_ALL, 0},
        {"vote", "any", VOTE_ANY, 0},
        {"vote", "uni", VOTE_UNIFORM, 0},
        {"vote", "ballot", VOTE_BALLOT, 0},
        {"match", "any", MATCH_ANY, 0},
        {"match", "all", MATCH_ALL, 0},
        {"redux", "add", REDUCE_ADD, 0},
        {"redux", "min", REDUCE_MIN, REDUCE_SIGNED_MIN},
        {"redux", "max", REDUCE_MAX, REDUCE_SIGNED_MAX},
        {"redux", "and", REDUCE_AND, 0},
        {"redux", "or", REDUCE_OR, 0},
        {"redux", "xor", REDUCE_XOR, 0},
        {"elect", "sync", ELECT, 0},
    };
    if (!ptx_has(instruction, "sync") || instruction->modifier_count > 2 ||
        ptx_type_class(instruction->types[0]) == PTX_CLASS_FLOAT)
        return false;
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        if (!ptx_is(instruction, FORMS[i].opcode) || !ptx_has(instruction, FORMS[i].mode))
            continue;
        bool is_signed = FORMS[i].when_signed && instruction->types[0] == PTX_S32;
        return emit_collective(binder, is_signed ? FORMS[i].when_signed : FORMS[i].kind,
                               instruction->operands, instruction->operand_count);
    }
    return false;
}

bool collective_select_sync(struct binder *binder, const struct ptx_instruction *instruction)
{
    return emit_collective(binder, SYNC_WARP, instruction->operands, instruction->operand_count);
}

bool select_matrix(struct binder *binder, const struct ptx_instruction *instruction)
{
    static const struct ptx_operand EVERY_LANE = {.kind = PTX_OPERAND_INTEGER, .value = ALL_LANES};
    return emit_collective(binder, GATHER, &EVERY_LANE, 1) && select_arithmetic(binder, instruction);
}

OP_HANDLER(active_mask)
{
    EACH_LANE_IN(lane, mask)
    ((uint32_t *)OP_ROW(0))[lane] = mask;
}

bool select_active_mask(struct binder *binder, const struct ptx_instruction *instruction)
{
    if (instruction->operand_count != 1)
        return false;
    emit(binder, (struct op){active_mask, .rows = {bind_result(binder, instruction->operands, PTX_B32)}},
         FLOW_COMPUTE);
    return true;
}
