#ifndef WARPGRADE_DEVICE_EXEC_OPS_BRANCH_H
#define WARPGRADE_DEVICE_EXEC_OPS_BRANCH_H

// The ops that give a function its shape. Those that jump give their position, so that the decoder can aim
// them.

#include "device/exec/decode/binder.h"
#include "device/exec/decode/block_layout.h"

// A jump's rows.
enum {
    BRANCH_CONDITION,
    BRANCH_INVERSION, // ALL_LANES to act where the condition is false
    BRANCH_DISTANCE,  // in ops, signed
};

// A shortcut stands before a setp whose only use is the branch after it, and does the work of both.
enum {
    SHORTCUT_A,
    SHORTCUT_B,
    SHORTCUT_INVERSION,
    SHORTCUT_LENGTH = 2, // ops from it to the branch
};

enum shortcut {
    SHORTCUT_EQUAL,
    SHORTCUT_LESS,
    SHORTCUT_BELOW,
};

// Each odd one is the opposite of the one before it, and GREATER is LESS with its operands swapped.
enum relation {
    RELATION_EQUAL,
    RELATION_UNEQUAL,
    RELATION_LESS,
    RELATION_NOT_LESS,
    RELATION_GREATER,
    RELATION_NOT_GREATER,
};

// Of a setp; -1 if it is none of those.
static inline int relation_of(const struct ptx_instruction *comparison)
{
    return ptx_choice(comparison, "eq ne lt ge gt le");
}

static inline const struct op *branch_target(const struct op *op)
{
    return op + (int32_t)op->rows[BRANCH_DISTANCE];
}

// Whether it is a jump, a branch, a latch or a guard.
bool branch_has_target(const struct op *op);
// Whether it is a return, an exit or a jump through a table.
bool branch_goes_elsewhere(const struct op *op);

void branch_diverge(const struct op *op, lane_mask taken, lane_mask mask, struct warp *warp);

LANES_INLINE void branch_on(lane_mask condition, OP_PARAMETERS)
{
    lane_mask taken = (condition ^ op->rows[BRANCH_INVERSION]) & mask;
    warp_pay(warp, op);
    warp->launch->counts.branches++;
    if (taken == mask)
        warp_go(branch_target(op), frame, mask, warp);
    else if (!taken)
        warp_go(op + 1, frame, mask, warp);
    else
        branch_diverge(op, taken, mask, warp);
}

SIMD_DECLARE(op_handler *, shortcut_handler, (enum shortcut kind));

// False, with nothing emitted, for a comparison that has no shortcut.
bool emit_shortcut(struct binder *binder, const struct ptx_instruction *comparison);
uint32_t emit_jump(struct binder *binder);
// Jumps where the predicate holds, or with `unless`, where it does not.
uint32_t emit_branch(struct binder *binder, const struct ptx_operand *predicate, bool unless);
uint32_t emit_jump_table(struct binder *binder, const struct ptx_operand *index, int32_t *distances,
                         uint32_t count);
uint32_t emit_latch(struct binder *binder, enum latch_kind kind);

// The ops between these two run only in the lanes where the predicate holds. Aim the guard past the unguard.
uint32_t emit_guard(struct binder *binder, const struct ptx_operand *predicate);
void emit_unguard(struct binder *binder);

void emit_unsupported(struct binder *binder, const char *what);

// call.c
bool call_is_return(const struct op *op);
void emit_entry(struct binder *binder);
void emit_return(struct binder *binder);

#endif
