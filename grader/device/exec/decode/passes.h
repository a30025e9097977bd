#ifndef WARPGRADE_DEVICE_EXEC_DECODE_PASSES_H
#define WARPGRADE_DEVICE_EXEC_DECODE_PASSES_H

#include "device/exec/decode/block_layout.h"
#include "device/exec/kernel.h"

// nvcc writes each `array[i]` as a mul.wide and an add. This makes one mad.wide of them, in place, and marks
// a mul that nothing else reads as removed.
void fold_indexing(struct arena *arena, struct ptx_body *body);
// Moves each `mad.wide` that indexes a kernel's array to the loads and stores that use its address, if
// nothing else does. They can then look at the indices, and need not make 32 addresses.
void fold_accesses(struct arena *arena, const struct ptx_function *function, struct ptx_body *body);

// Which variables and kernel parameters each register's value may be derived from, whatever the path taken.
// That gives each shared array bounds of its own, and tells the watchers which buffers are only read.

struct origins *origins_trace(struct arena *arena, const struct ptx_body *body);

// The one shared variable that the address must be derived from, or NULL.
const struct ptx_variable *origins_shared_variable(const struct origins *origins,
                                                   const struct ptx_operand *address);

// Records that the address is written through. False when it could point anywhere.
bool origins_note_write(struct origins *origins, const struct ptx_operand *address);
// Goes through what was recorded. `*position` starts as 0.
bool origins_next_written(const struct origins *origins, unsigned *position, struct origin *origin);

// Registers that hold garbage on every path, as after `float sum;` and `sum += x`. One that any instruction
// could give a real value is not among them, so the analysis misses faults but invents none.

// For each register, the first arithmetic that the garbage in it went through, or else NULL.
const struct ptx_instruction **unset_find(struct arena *arena, struct ptx_body *body);
// Whether the instruction only passes garbage on to such a register.
bool unset_passes_on(const struct ptx_instruction *const *unset, const struct ptx_instruction *instruction);

// False only if every register is written before it is read, on every path.
bool may_read_leftovers(struct arena *arena, struct ptx_body *body, const struct block_layout *layout);

#endif
