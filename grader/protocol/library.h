#ifndef WARPGRADE_PROTOCOL_LIBRARY_H
#define WARPGRADE_PROTOCOL_LIBRARY_H

// The tail of CALL_library. The stand-in turns each call of cuBLAS, cuRAND or cuFFT into one of a few
// routines on strided arrays. A transpose is a swap of steps, and a vector is a matrix of one column.

#include "protocol/random.h"

// As cudaDataType.
enum data_type {
    DATA_F32 = 0,
    DATA_F64 = 1,
    DATA_F16 = 2,
    DATA_S8 = 3,
    DATA_C32 = 4,
    DATA_C64 = 5,
    DATA_S32 = 10,
    DATA_U32 = 12,
    DATA_BF16 = 14,
};

// 0 for a type that is not above.
static inline unsigned data_size(uint32_t type)
{
    static const unsigned char sizes[] = {
        [DATA_F32] = 4,  [DATA_F64] = 8, [DATA_F16] = 2, [DATA_S8] = 1,  [DATA_C32] = 8,
        [DATA_C64] = 16, [DATA_S32] = 4, [DATA_U32] = 4, [DATA_BF16] = 2};
    return type < sizeof sizes ? sizes[type] : 0;
}

static inline bool data_is_complex(uint32_t type)
{
    return type == DATA_C32 || type == DATA_C64;
}

enum operand_flag {
    OPERAND_CONJUGATE = 1 << 0,
    OPERAND_LOWER = 1 << 1, // only that triangle is in memory
    OPERAND_UPPER = 1 << 2,
    OPERAND_SYMMETRIC = 1 << 3,  // the other triangle mirrors it, and is otherwise zero
    OPERAND_UNIT = 1 << 4,       // the diagonal is ones, and is not read
    OPERAND_LISTED = 1 << 5,     // `address` holds a pointer for each batch
    OPERAND_IMMEDIATE = 1 << 6,  // it is `value`
    OPERAND_IN_PROGRAM = 1 << 7, // one number, to be stored in the program's own memory
};

struct library_operand {
    char name[8]; // the parameter's
    uint32_t type, flags;
    uint64_t address;   // of the first element
    uint64_t counts[3]; // rows, columns and slices
    int64_t steps[3];   // in elements
    int64_t batch_step;
    double value[2];
};

enum library_routine {
    LIBRARY_PRODUCT, // c = alpha a b + beta c
    LIBRARY_SUM,     // c = alpha a + beta b
    LIBRARY_SOLVE,   // a x = alpha c, for a triangle a; x replaces c
    LIBRARY_COPY,    // c = a
    LIBRARY_SWAP,    // of a and c
    LIBRARY_ROTATE,  // of a and c, by the cosine alpha and the sine beta
    LIBRARY_NORM,    // these four give c from a
    LIBRARY_ABSOLUTE_SUM,
    LIBRARY_LARGEST,
    LIBRARY_SMALLEST,
    LIBRARY_FOURIER, // from a to c. A complex side has half the rows of a real one, and one more
    LIBRARY_INVERSE_FOURIER,
    LIBRARY_RANDOM, // fills c. Its mean is alpha and its deviation beta
    LIBRARY_FORGET_GENERATOR,
    LIBRARY_REFUSAL, // the call did nothing, because of `refusal`
    LIBRARY_LACKING, // `generator` is a constant for library_lacking
    LIBRARY_ROUTINE_COUNT,
};

// Apart from those of random_lacking.
enum {
    LACKING_HALF_TRANSFORM = 1 << 30,
    LACKING_HUGE_TRANSFORM,
};

// The name of what the CPU device lacks, or NULL.
static inline const char *library_lacking(uint64_t constant)
{
    return constant == LACKING_HALF_TRANSFORM   ? "cuFFT in half precision"
           : constant == LACKING_HUGE_TRANSFORM ? "cuFFT plans with sizes beyond 32 bits"
                                                : random_lacking(constant);
}

struct library_request {
    char name[40]; // "cublasSgemm"
    char refusal[120];
    uint32_t routine;
    uint32_t batches;
    struct library_operand a, b, c, alpha, beta;
    uint64_t generator;
    struct random_draw draw;
};

#endif
