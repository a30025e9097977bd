#include "device/exec/isa/fast.h"
#include "device/exec/isa/isa.h"

bool vector_bind(struct binder *binder, bind_function *bind, const struct ptx_operand *operand,
                 enum ptx_type type, struct vector_rows *vector)
{
    bool has_braces = operand->kind == PTX_OPERAND_VECTOR;
    vector->count = has_braces ? operand->count : 1;
    if (vector->count == 0 || vector->count > MOST_VECTOR_ROWS)
        return false;
    for (unsigned i = 0; i < vector->count; i++)
        vector->rows[i] = bind(binder, has_braces ? &operand->items[i] : operand, type);
    return true;
}

op_handler *fast_find(const struct fast_form *table, const struct ptx_instruction *instruction)
{
    const char *opcode = instruction->opcode, *dot = strchr(instruction->spelling, '.');
    for (; dot && table->opcode; table++)
        if (table->opcode[0] == opcode[0] && strcmp(table->opcode, opcode) == 0 &&
            word_among(dot + 1, table->endings))
            return table->handler;
    return NULL;
}

static op_handler *find_fast_handler(enum simd_level level, const struct ptx_instruction *instruction)
{
    if (instruction->operands[0].kind == PTX_OPERAND_PAIR)
        return NULL;
    op_handler *handler = SIMD_PICK(level, fast_integer_handler)(instruction);
    if (!handler)
        handler = SIMD_PICK(level, fast_float_handler)(instruction);
    return handler ? handler : SIMD_PICK(level, fast_half_handler)(instruction);
}

bool isa_select(struct binder *binder, const struct ptx_instruction *instruction, struct op *op)
{
    if (!form_select(binder, instruction, op))
        return texture_select(binder, instruction, op) || surface_select(binder, instruction, op) ||
               matrix_product_select(binder, instruction, op) ||
               matrix_move_select(binder, instruction, op) || video_select(binder, instruction, op);
    op_handler *fast = find_fast_handler(bind_simd_level(binder), instruction);
    if (fast)
        op->run = fast;
    return true;
}
