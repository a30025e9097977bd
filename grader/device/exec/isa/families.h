// The instructions that do not fit a `struct opcode_definition`. Each selector is false for any other
// instruction.
#ifndef WARPGRADE_DEVICE_EXEC_ISA_FAMILIES_H
#define WARPGRADE_DEVICE_EXEC_ISA_FAMILIES_H

#include "device/exec/bind.h"

bool video_select(struct binder *binder, const struct ptx_instruction *instruction, struct op *op);
bool texture_select(struct binder *binder, const struct ptx_instruction *instruction, struct op *op);
bool surface_select(struct binder *binder, const struct ptx_instruction *instruction, struct op *op);
bool matrix_product_select(struct binder *binder, const struct ptx_instruction *instruction, struct op *op);
bool matrix_move_select(struct binder *binder, const struct ptx_instruction *instruction, struct op *op);

static inline bool word_among(const char *word, const char *words)
{
    return words && ptx_word_position(word, words) >= 0;
}

enum {
    MOST_VECTOR_ROWS = 8
};

// The rows of `{a, b, c}`, or of one operand without braces.
struct vector_rows {
    unsigned count;
    uint32_t rows[MOST_VECTOR_ROWS];
};

typedef uint32_t bind_function(struct binder *binder, const struct ptx_operand *operand, enum ptx_type type);

// `bind` is bind_source or bind_result. False when the vector is empty or too long.
bool vector_bind(struct binder *binder, bind_function *bind, const struct ptx_operand *operand,
                 enum ptx_type type, struct vector_rows *vector);

static inline uint32_t *vector_row(unsigned char *frame, const struct vector_rows *vector, unsigned index)
{
    return (void *)(frame + vector->rows[index]);
}

#endif
