// The decoded instruction, and what its handler may do.
//
// A running function has a frame of registers. A register is a row of 32 lanes, aligned to 64 bytes:
// uint32_t[32] for types of up to 32 bits, uint64_t[32] for 64 bits, one lane_mask for a predicate.
// Literals, special registers and addresses of variables are rows too, so a handler has one form only.
//
// A handler keeps four rules.
//  - It changes only the lanes in `mask`, which is never empty. It may compute all 32, but the others hold
//    any bits, so it must not trap on them.
//  - It reads every source before it writes, since a result may be the same row as a source.
//  - Reading an 8- or 16-bit type, it ignores the lane's upper bits.
//  - Only cvt must fill the upper bits of a narrow result (by its signedness), as PTX lets it target a wider
//    register.
//
//     OP_HANDLER(add_f32)
//     {
//         const float *a = OP_ROW(1), *b = OP_ROW(2);
//         float sum[WARP_LANES];
//         EACH_LANE(lane)
//             sum[lane] = a[lane] + b[lane];
//         lanes_store32(OP_ROW(0), sum, mask);
//     }
#ifndef WARPGRADE_DEVICE_EXEC_OP_H
#define WARPGRADE_DEVICE_EXEC_OP_H

#include "device/exec/lanes.h"
#include "device/ptx/instruction.h"

struct op;
struct warp;

// Handlers call their successor last, and the one that ends a straight run returns.
typedef void op_handler(const struct op *op, unsigned char *frame, lane_mask mask, struct warp *warp);

enum {
    OP_ROWS = 8
};

struct op {
    op_handler *run;
    uint32_t rows[OP_ROWS];     // byte offsets into the frame
    uint32_t mode;              // the handler's own: rounding, flags, a small literal
    uint32_t site;              // the decoder's: see site.h
    void *extra;                // the handler's own, from the decoder's arena: more rows, tables
    const struct op_flow *flow; // the decoder's: which registers it reads and writes
};

#define OP_ROW(index) ((void *)(frame + op->rows[index]))
#define OP_PREDICATE(index) (*(lane_mask *)OP_ROW(index))

#define OP_PARAMETERS                                                                          \
    __attribute__((unused)) const struct op *op, __attribute__((unused)) unsigned char *frame, \
        __attribute__((unused)) lane_mask mask, __attribute__((unused)) struct warp *warp

// Defines the static handler `name`. The body that follows sees op, frame, mask and warp.
#define OP_HANDLER(name)                                                  \
    LANES_INLINE void name##_body(OP_PARAMETERS);                         \
    static void name(OP_PARAMETERS)                                       \
    {                                                                     \
        name##_body(op, __builtin_assume_aligned(frame, 64), mask, warp); \
        op[1].run(op + 1, frame, mask, warp);                             \
    }                                                                     \
    LANES_INLINE void name##_body(OP_PARAMETERS)

// One checked and watched access of `size` bytes (a power of two, at most 32) by each lane in `mask`. `data`
// holds `size` bytes for each of the 32 lanes. A fault stops the launch there and then, by longjmp, so a
// handler must hold nothing that needs freeing.
void warp_load(struct warp *warp, const struct op *op, enum ptx_space space,
               const uint64_t addresses[WARP_LANES], unsigned size, lane_mask mask, void *data);
void warp_store(struct warp *warp, const struct op *op, enum ptx_space space,
                const uint64_t addresses[WARP_LANES], unsigned size, lane_mask mask, const void *data);
// Stops the launch with a cudaError_t.
_Noreturn void warp_fault(struct warp *warp, const struct op *op, unsigned lane, int cuda_error);
// Stops the launch because the device lacks something that shows only at run time.
_Noreturn void warp_unsupported(struct warp *warp, const struct op *op, const char *what);

// Adds to the launch's work, for a handler that takes as long as this many plain instructions more.
void warp_charge(struct warp *warp, uint64_t work);
void warp_count_tensor_product(struct warp *warp);

struct device_memory *warp_memory(const struct warp *warp);
// The allocation that a texture's texels are in, or NULL.
const struct allocation *warp_texels(struct warp *warp, uint64_t address);
// What the server's `find_texture` hook gives for a texture or surface object.
const struct texture *warp_texture(const struct warp *warp, uint64_t handle);
// The carry flag of add.cc and its kin, a bit for each lane.
lane_mask *warp_carry(struct warp *warp);

#endif
