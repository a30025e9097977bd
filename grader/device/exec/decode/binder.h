#ifndef WARPGRADE_DEVICE_EXEC_DECODE_BINDER_H
#define WARPGRADE_DEVICE_EXEC_DECODE_BINDER_H

// The decoder's state, and what the executor's own selectors may ask of it beyond bind.h. Unlike those of the
// instruction set, they emit their ops themselves, and may emit several.

#include "device/exec/bind.h"
#include "device/exec/ops/move.h"
#include "device/exec/taint.h"

enum row_class {
    ROW_PREDICATE,
    ROW_32,
    ROW_64,
    ROW_128, // two rows of 64: the low halves, then the high
    ROW_CLASSES,
};

enum {
    HIGH_HALF = WARP_LANES * sizeof(uint64_t), // from the start of a ROW_128
    MAX_OP_OPERANDS = 64,
};

struct register_use {
    uint32_t row;
    bool has_row;
    bool is_fixed;  // it holds one value for the whole launch
    bool is_brief;  // it lives within one basic block, so its row is used again afterwards
    bool is_kept;   // it is stored, copied or combined bit by bit, as a word with bit fields is
    bool is_called; // it is the target of an indirect call
    uint32_t reads, writes;
    uint32_t block, last_instruction;
};

struct row_list {
    uint32_t *rows;
    uint32_t count, capacity;
};

struct bound_source {
    const struct ptx_operand *operand;
    uint32_t row;
};

struct adapter {
    enum move_kind kind;
    uint32_t to, from, other;
};

struct op_list {
    struct op *ops;
    uint32_t count, capacity;
};

struct binder {
    struct arena *arena;   // as long-lived as the ops
    struct arena *scratch; // only while decoding
    struct kernel *kernel;
    struct routine *routine;
    struct register_use *registers;
    struct map *constants;
    struct row_list free_rows[ROW_CLASSES];
    struct row_list borrowed_rows[ROW_CLASSES]; // until the end of the instruction
    uint32_t next_predicate;
    uint32_t stack_pointer; // the row for alloca

    struct op_list ops, setup;
    uint32_t cost; // instructions since the last control op
    uint32_t run_start;

    // The instruction in hand.
    uint32_t site;
    enum dependence dependence;
    bool is_guarded;
    bool in_setup;
    bool failed;
    const char *problem; // what is unsupported, when that is not just the instruction
    // The op in hand.
    struct bound_source sources[MAX_OP_OPERANDS];
    uint32_t results[MAX_OP_OPERANDS];
    struct adapter adapters[MAX_OP_OPERANDS];
    uint32_t source_count, result_count, adapter_count;
};

typedef bool op_selector(struct binder *binder, const struct ptx_instruction *instruction);

enum row_class row_class_of(enum ptx_type type);
// A row of its own for as long as the frame lasts.
uint32_t bind_lasting_row(struct binder *binder, enum row_class class);
// A row until the end of the instruction.
uint32_t bind_scratch_row(struct binder *binder, enum row_class class);
// Marks the instruction as unsupported, and gives a harmless row.
uint32_t bind_fail(struct binder *binder);
// Gives back the rows that the instruction was the last to need.
void bind_end_instruction(struct binder *binder, struct ptx_instruction *instruction, uint32_t index);

// Whether the operand has one value in each lane throughout a launch.
bool bind_is_fixed(const struct binder *binder, const struct ptx_operand *operand);
// Whether it is a register that only this instruction writes, and that nothing has read yet.
bool bind_can_fix(const struct binder *binder, const struct ptx_operand *operand);
// Makes the register another name for a fixed source, if it can be.
bool bind_alias(struct binder *binder, const struct ptx_operand *result, const struct ptx_operand *source,
                enum ptx_type type);
bool bind_is_unread(const struct binder *binder, const struct ptx_operand *operand);
bool bind_is_kernel_parameter(const struct binder *binder, const struct ptx_variable *variable);

// Appends the op with the operands bound since the last one, then what adapts its results. The pointer is
// good until the next op is emitted.
struct op *emit(struct binder *binder, struct op op, enum flow_kind kind);
// The same for an op that may end a chain.
struct op *emit_control(struct binder *binder, struct op op, enum flow_kind kind);
// With a handler to run in its place while the warp tracks undefined values.
void emit_fast(struct binder *binder, struct op op, op_handler *careful);
// An op that may do the work of those after it and skip them. It does nothing while the warp tracks undefined
// values, or while it has no handler. Gives its position.
uint32_t emit_shortcut_op(struct binder *binder, struct op op);
// These append at once, whatever is bound. A source is an op that makes row 0 from nothing.
void emit_source(struct binder *binder, struct op op);
void emit_move(struct binder *binder, enum move_kind kind, uint32_t to, uint32_t from, uint32_t other);

#endif
