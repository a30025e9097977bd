// How a matrix is spread over a warp's registers, for wmma and mma. PTX leaves wmma's layout open; this is
// that of compute capability 8 and 9.
//
// Each four lanes hold one line of the matrix, a short run of elements each, so the warp holds a tile of
// eight lines. A fragment is a series of such tiles.
#ifndef WARPGRADE_DEVICE_EXEC_ISA_FRAGMENT_H
#define WARPGRADE_DEVICE_EXEC_ISA_FRAGMENT_H

#include "device/exec/isa/families.h"

enum {
    MOST_FRAGMENT_ELEMENTS = 1024
};

enum fragment_use {
    FRAGMENT_A,
    FRAGMENT_B,
    FRAGMENT_SUM
};

struct shape {
    unsigned m, n, k;
};

struct fragment {
    enum ptx_type type;
    unsigned bits; // of an element
    unsigned rows, columns;
    bool lines_are_columns;
    unsigned run;   // neighbouring elements in a lane
    unsigned stack; // tiles side by side across the lines, before the next ones along them
    struct vector_rows registers;
    uint16_t *places; // row * columns + column of each element, by index and then lane
};

// From a modifier such as "m16n8k16", which must be the only one outside `others`.
bool fragment_read_shape(const struct ptx_instruction *instruction, const char *others, struct shape *shape);
bool fragment_bind(struct binder *binder, bind_function *bind, const struct ptx_operand *operand,
                   struct shape shape, enum fragment_use use, enum ptx_type type, struct fragment *fragment);

// A lane's share of the matrix. Further registers repeat it.
static inline unsigned fragment_elements(const struct fragment *fragment)
{
    return fragment->rows * fragment->columns / WARP_LANES;
}

// Elements in a register.
static inline unsigned fragment_parts(const struct fragment *fragment)
{
    return fragment->bits < 32 ? 32 / fragment->bits : 1;
}

#endif
