/* The meaning of the instructions that compute: integer, bit, predicate, float, conversion, half and packed
 * arithmetic, textures, and matrix fragments.
 *
 * The executor keeps mov, cvta, isspacep, loads, stores, atomics, control flow, barriers, shuffles, votes,
 * match and redux. It also applies guards, and gathers the warp before wmma, mma, ldmatrix, stmatrix and
 * movmatrix. */
#ifndef WARPGRADE_DEVICE_EXEC_ISA_ISA_H
#define WARPGRADE_DEVICE_EXEC_ISA_ISA_H

#include "device/exec/bind.h"
#include "device/ptx/module.h"

struct buffer;

/* Fills in `run`, `rows`, `mode` and `extra` of a zeroed op. False when the instruction is not supported. */
bool isa_select(struct binder *binder, const struct ptx_instruction *instruction, struct op *op);

/* Rewrites each mul and add or sub that ptxas would fuse. It runs first, on the body as parsed. It may change
 * instructions in place and mark them `removed`, but not insert or move any. */
void isa_fuse(struct arena *arena, struct ptx_body *body);

/* How printf reaches one thread's memory. Both addresses are generic. */
struct isa_printf_reader {
    void *context;
    bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
    // Where a GPU stops with an illegal address: at a string that cannot be read, or at address 0 when the
    // format has a conversion and the call no arguments, as in "50% done". May be NULL, and need not return.
    void (*fault)(void *context, uint64_t address);
};

/* Appends one thread's text and returns what vprintf returns. */
int isa_printf(struct buffer *text, const struct isa_printf_reader *reader, uint64_t format,
               uint64_t arguments);

/* For atomics on .f16 and .bf16: add, min or max of two values of `type`, rounded to nearest. */
uint16_t isa_half_add(enum ptx_type type, uint16_t a, uint16_t b);
uint16_t isa_half_min(enum ptx_type type, uint16_t a, uint16_t b);
uint16_t isa_half_max(enum ptx_type type, uint16_t a, uint16_t b);

// As __sincosf.
void isa_approximate_waves(float angle, float *sine, float *cosine);

#endif
