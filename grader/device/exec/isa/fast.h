// What the vector handlers share. Each is the twin of a `struct opcode_definition`, with its result in row 0
// and its sources in the rows after it.
#ifndef WARPGRADE_DEVICE_EXEC_ISA_FAST_H
#define WARPGRADE_DEVICE_EXEC_ISA_FAST_H

#include "device/exec/isa/form.h"

#define FAST_SOURCE(type, name, row) \
    __attribute__((unused)) const type name = ((const type *)OP_ROW(row))[lane]

// `expression` is one lane's value of type R, from the sources a, b and c.
#define FAST_LANES(R, A, B, C, expression) \
    R values[WARP_LANES];                  \
    EACH_LANE(lane)                        \
    {                                      \
        FAST_SOURCE(A, a, 1);              \
        FAST_SOURCE(B, b, 2);              \
        FAST_SOURCE(C, c, 3);              \
        values[lane] = (R)(expression);    \
    }

#define FAST_MIXED(name, R, A, B, C, expression)         \
    OP_HANDLER(name)                                     \
    {                                                    \
        FAST_LANES(R, A, B, C, expression)               \
        lanes_store(OP_ROW(0), values, sizeof(R), mask); \
    }

// The rows that an instruction lacks are at offset 0, and nothing is read from them.
#define FAST(name, R, A, expression) FAST_MIXED(name, R, A, A, A, expression)

#define FAST_COMPARISON(name, A, expression)                                            \
    OP_HANDLER(name)                                                                    \
    {                                                                                   \
        FAST_LANES(int32_t, A, A, A, -(expression))                                     \
        OP_PREDICATE(0) = lanes_blend(OP_PREDICATE(0), lanes_from_signs(values), mask); \
    }

// `endings` lists what may follow "opcode." in the instruction's spelling.
struct fast_form {
    const char *opcode, *endings;
    op_handler *handler;
};

// The table ends with a zeroed row.
op_handler *fast_find(const struct fast_form *table, const struct ptx_instruction *instruction);

#endif
