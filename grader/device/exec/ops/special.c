// Special registers, time, and the instructions that are only hints.
#include "device/exec/ops/select.h"

enum special_change {
    STEADY,
    BY_BLOCK,
    BY_TIME,
};

#define LANE_BIT (UINT64_C(1) << lane)
#define WORKSPACE (launch->workspace ? launch->workspace->base : 0)

// Name, spellings, when it changes, value. Those with an axis are spelled without their ".x". Each block is a
// cluster of its own.
#define SPECIALS(X)                                                                                       \
    X(THREAD, "tid", STEADY, warp->thread_index[axis][lane])                                              \
    X(BLOCK_SIZE, "ntid", STEADY, launch->config.block[axis])                                             \
    X(BLOCK, "ctaid clusterid", BY_BLOCK, warp->block->index[axis])                                       \
    X(GRID_SIZE, "nctaid nclusterid", STEADY, launch->config.grid[axis])                                  \
    X(LANE, "laneid", STEADY, lane)                                                                       \
    X(WARP, "warpid", BY_BLOCK, warp_slot(warp))                                                          \
    X(WARP_SLOTS, "nwarpid", STEADY, 64)                                                                  \
    X(PROCESSOR, "smid", BY_BLOCK, warp->block->number % launch->executor->config.multiprocessors)        \
    X(PROCESSORS, "nsmid", STEADY, launch->executor->config.multiprocessors)                              \
    X(GRID, "gridid", BY_TIME, launch->serial)                                                            \
    X(MASK_EQ, "lanemask_eq", STEADY, LANE_BIT)                                                           \
    X(MASK_LT, "lanemask_lt", STEADY, LANE_BIT - 1)                                                       \
    X(MASK_LE, "lanemask_le", STEADY, 2 * LANE_BIT - 1)                                                   \
    X(MASK_GT, "lanemask_gt", STEADY, -2 * LANE_BIT)                                                      \
    X(MASK_GE, "lanemask_ge", STEADY, -LANE_BIT)                                                          \
    X(CLOCK, "clock clock64 globaltimer globaltimer_lo", BY_TIME, warp_clock(warp) + op->mode)            \
    X(CLOCK_HIGH, "clock_hi globaltimer_hi", BY_TIME, (warp_clock(warp) + op->mode) >> 32)                \
    X(DYNAMIC_SHARED, "dynamic_smem_size", STEADY, launch->config.dynamic_shared_bytes)                   \
    X(TOTAL_SHARED, "total_smem_size aggr_smem_size", STEADY,                                             \
      round_up(launch->shared_bytes, SHARED_GRANULE))                                                     \
    X(SCRATCH, "reserved_smem_offset_begin reserved_smem_offset_0 reserved_smem_offset_1", STEADY,        \
      SHARED_START + launch->config.kernel->scratch_offset)                                               \
    X(SCRATCH_END, "reserved_smem_offset_end", STEADY,                                                    \
      SHARED_START + launch->config.kernel->scratch_offset + SHARED_SCRATCH)                              \
    X(SCRATCH_SIZE, "reserved_smem_offset_cap", STEADY, SHARED_SCRATCH)                                   \
    X(WORKSPACE_HIGH, "envreg1", STEADY, WORKSPACE >> 32)                                                 \
    X(WORKSPACE_LOW, "envreg2", STEADY, WORKSPACE)                                                        \
    X(ONE, "cluster_nctaid cluster_nctarank", STEADY, 1)                                                  \
    X(ZERO,                                                                                               \
      "cluster_ctaid cluster_ctarank is_explicit_cluster current_graph_exec envreg0 envreg3 pm0 pm1 pm2 " \
      "pm3",                                                                                              \
      STEADY, 0)

enum special {
#define X(name, spellings, change, value) SPECIAL_##name,
    SPECIALS(X)
#undef X
};

static const struct {
    const char *spellings;
    enum special_change change;
} TABLE[] = {
#define X(name, spellings, change, value) {spellings, change},
    SPECIALS(X)
#undef X
};

// What the op keeps in place of rows.
enum {
    SPECIAL_WHICH = 1,
    SPECIAL_AXIS,
    SPECIAL_ROW_CLASS,
};

// Blocks that share an SM have different places on it, so this is the warp's number only in the first.
static uint32_t warp_slot(const struct warp *warp)
{
    const struct running_launch *launch = warp->launch;
    uint64_t place =
        launch->config.resident_blocks ? warp->block->number % launch->config.resident_blocks : 0;
    return (uint32_t)(place / launch->executor->config.multiprocessors) * launch->warp_count + warp->index;
}

static uint64_t value_of(const struct op *op, const struct warp *warp, unsigned lane)
{
    const struct running_launch *launch = warp->launch;
    unsigned axis = op->rows[SPECIAL_AXIS];
    switch ((enum special)op->rows[SPECIAL_WHICH]) {
#define X(name, spellings, change, value) \
    case SPECIAL_##name:                  \
        return value;
        SPECIALS(X)
#undef X
    }
    return 0;
}

OP_HANDLER(read_special)
{
    if (TABLE[op->rows[SPECIAL_WHICH]].change == BY_TIME) {
        launch_needs_its_turn(warp->launch);
        // A thread that looks at the clock may stop waiting, as after a write.
        warp->launch->writes++;
    }
    EACH_LANE_IN(lane, mask)
    {
        uint64_t value = value_of(op, warp, lane);
        if (op->rows[SPECIAL_ROW_CLASS] == ROW_64)
            ((uint64_t *)OP_ROW(0))[lane] = value;
        else if (op->rows[SPECIAL_ROW_CLASS] == ROW_32)
            ((uint32_t *)OP_ROW(0))[lane] = (uint32_t)value;
        else
            OP_PREDICATE(0) = lanes_blend(OP_PREDICATE(0), value ? ALL_LANES : 0, UINT32_C(1) << lane);
    }
}

// -1 for an unknown name.
static int find_special(const char *name, unsigned *axis)
{
    char stem[40];
    size_t length = strcspn(name, ".");
    int position = name[length] ? ptx_word_position(name + length + 1, "x y z") : 0;
    if (name[0] != '%' || length > sizeof stem || position < 0)
        return -1;
    memcpy(stem, name + 1, length - 1);
    stem[length - 1] = '\0';
    *axis = (unsigned)position;
    for (size_t i = 0; i < COUNT_OF(TABLE); i++)
        if (ptx_word_position(stem, TABLE[i].spellings) >= 0)
            return (int)i;
    return -1;
}

static bool changes(const char *name, enum special_change change)
{
    unsigned axis;
    int special = find_special(name, &axis);
    return special >= 0 && TABLE[special].change == change;
}

bool special_is_steady(const char *name)
{
    return changes(name, STEADY);
}

bool special_is_clock(const char *name)
{
    return changes(name, BY_TIME);
}

bool special_emit(struct binder *binder, const char *name, uint32_t row, enum ptx_type type)
{
    unsigned axis;
    int special = find_special(name, &axis);
    enum row_class class = row_class_of(type);
    if (special < 0 || class == ROW_128) {
        binder->problem = arena_printf(binder->arena, "the special register %.60s", name);
        return false;
    }
    struct op op = {read_special, {row, (uint32_t)special, axis, class}, .mode = binder->cost};
    if (special == SPECIAL_BLOCK && class == ROW_32)
        op = (struct op){SIMD_PICK(bind_simd_level(binder), move_handler)(MOVE_BLOCK_INDEX),
                         .rows = {row, 0, axis}};
    emit_source(binder, op);
    return true;
}

OP_HANDLER(sleep_for)
{
    enum {
        LONGEST_SLEEP = 1000000 // nanoseconds, as on a GPU
    };
    uint32_t time = ((const uint32_t *)OP_ROW(0))[lanes_first(mask)];
    launch_needs_its_turn(warp->launch);
    warp->launch->executor->skipped_time += time < LONGEST_SLEEP ? time : LONGEST_SLEEP;
}

bool select_sleep(struct binder *binder, const struct ptx_instruction *instruction)
{
    if (instruction->operand_count != 1)
        return false;
    emit(binder, (struct op){sleep_for, .rows = {bind_source(binder, instruction->operands, PTX_U32)}},
         FLOW_OWN);
    return true;
}

// Caches and dependent launches are not modelled, so a cache policy is just 0.
bool select_hint(struct binder *binder, const struct ptx_instruction *instruction)
{
    if (ptx_is(instruction, "createpolicy") && instruction->operand_count) {
        uint32_t result = bind_result(binder, instruction->operands, PTX_B64);
        emit_move(binder, MOVE_COPY_64, result, bind_constant(binder, 0, PTX_B64), 0);
    }
    return true;
}
