// wmma.mma and mma.
#include "device/exec/isa/number.h"
#include "device/exec/isa/product.h"

static uint64_t *double_at(const struct fragment *fragment, unsigned char *frame, unsigned position)
{
    return (uint64_t *)vector_row(frame, &fragment->registers, position / WARP_LANES) + position % WARP_LANES;
}

static void read_doubles(uint64_t *matrix, const struct fragment *fragment, unsigned char *frame)
{
    for (unsigned i = 0; i < fragment_elements(fragment) * WARP_LANES; i++)
        matrix[fragment->places[i]] = *double_at(fragment, frame, i);
}

__attribute__((noinline)) static void multiply_doubles(const struct product *product, unsigned char *frame,
                                                       lane_mask mask)
{
    struct shape shape = product->shape;
    uint64_t a[MOST_FRAGMENT_ELEMENTS], b[MOST_FRAGMENT_ELEMENTS], c[MOST_FRAGMENT_ELEMENTS];
    read_doubles(a, &product->a, frame);
    read_doubles(b, &product->b, frame);
    read_doubles(c, &product->c, frame);
    for (unsigned i = 0; i < shape.m * shape.n; i++) {
        unsigned place = product->d.places[i], row = place / shape.n, column = place % shape.n;
        for (unsigned k = 0; k < shape.k; k++)
            c[place] = number_fused_double(a[row * shape.k + k], b[k * shape.n + column], c[place]);
        if (lanes_have(mask, i % WARP_LANES))
            *double_at(&product->d, frame, i) = c[place];
    }
}

OP_HANDLER(run_double_product)
{
    const struct product *product = op->extra;
    multiply_doubles(product, frame, mask);
    warp_count_tensor_product(warp);
    warp_charge(warp, 2 * product->shape.m * product->shape.n * product->shape.k);
}

static bool types_go_together(enum ptx_type input, enum ptx_type sum)
{
    switch (input) {
    case PTX_F16:
        return sum == PTX_F16 || sum == PTX_F32;
    case PTX_BF16:
    case PTX_TF32:
        return sum == PTX_F32;
    case PTX_F64:
        return sum == PTX_F64;
    case PTX_S8:
    case PTX_U8:
    case PTX_S4:
    case PTX_U4:
        return sum == PTX_S32;
    default:
        return false;
    }
}

bool matrix_product_select(struct binder *binder, const struct ptx_instruction *instruction, struct op *op)
{
    bool is_wmma = ptx_is(instruction, "wmma") && ptx_has(instruction, "mma");
    struct shape shape;
    if (!(is_wmma || ptx_is(instruction, "mma")) || instruction->operand_count != 4 ||
        !fragment_read_shape(instruction, "mma sync aligned row col rn satfinite", &shape))
        return false;
    // wmma on halves names only the types of its sums.
    const enum ptx_type *types = instruction->types;
    bool names_inputs = instruction->type_count == 4;
    enum ptx_type d = types[0], a = names_inputs ? types[1] : PTX_F16, b = names_inputs ? types[2] : PTX_F16,
                  c = types[names_inputs ? 3 : 1];
    if (!types_go_together(a, d) || !types_go_together(b, d) || !types_go_together(a, c) ||
        (ptx_has(instruction, "satfinite") && d != PTX_S32) || (d != PTX_S32 && shape.k > 16))
        return false;

    struct product *product = op->extra = bind_allocate(binder, sizeof *product);
    product->shape = shape;
    product->step = is_wmma && a == PTX_TF32 ? 4 : shape.k;
    product->saturates = ptx_has(instruction, "satfinite");
    op->run = d == PTX_F64 ? run_double_product : SIMD_PICK(bind_simd_level(binder), product_handler)();
    const struct ptx_operand *operands = instruction->operands;
    return fragment_bind(binder, bind_source, &operands[1], shape, FRAGMENT_A, a, &product->a) &&
           fragment_bind(binder, bind_source, &operands[2], shape, FRAGMENT_B, b, &product->b) &&
           fragment_bind(binder, bind_source, &operands[3], shape, FRAGMENT_SUM, c, &product->c) &&
           fragment_bind(binder, bind_result, &operands[0], shape, FRAGMENT_SUM, d, &product->d);
}
