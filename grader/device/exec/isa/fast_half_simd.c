// Vector twins of the common instructions on halves, computed in single precision.
#include "device/exec/isa/fast.h"
#include "device/exec/isa/half.h"

// The product of two halves is exact. As in number_sticky_sum, an inexact sum is made odd.
LANES_INLINE uint32_t fused(uint32_t a, uint32_t b, uint32_t c)
{
    float product = half_widen(a) * half_widen(b), addend = half_widen(c);
    float sum = product + addend, addend_part = sum - product;
    float error = (product - (sum - addend_part)) + (addend - addend_part);
    uint32_t bits = float_bits(sum), inexact = fabsf(error) > 0;
    return half_narrow(as_float((bits - (inexact & (float_bits(error) ^ bits) >> 31)) | inexact));
}

#define ROUNDED(operator, shift) \
    (half_narrow(half_widen(a >> shift) operator half_widen(b >> shift)) << shift)
#define ARITHMETIC(name, operator)                              \
    FAST(name##_half, uint32_t, uint32_t, ROUNDED(operator, 0)) \
    FAST(name##_pair, uint32_t, uint32_t, ROUNDED(operator, 0) | ROUNDED(operator, 16))

// clang-format off
ARITHMETIC(add, +)
ARITHMETIC(sub, -)
ARITHMETIC(mul, *)
FAST(fma_half, uint32_t, uint32_t, fused(a, b, c))
FAST(fma_pair, uint32_t, uint32_t, fused(a, b, c) | fused(a >> 16, b >> 16, c >> 16) << 16)
FAST(single_from_half, float, uint32_t, half_widen(a))
FAST(half_from_single, uint32_t, float, half_narrow(a))
FAST(single_from_bf16, uint32_t, uint32_t, a << 16)
FAST(bf16_from_single, uint32_t, uint32_t, bf16_narrow(a))

static const struct fast_form forms[] = {
    {"add", "f16 rn.f16", add_half},           {"add", "f16x2 rn.f16x2", add_pair},
    {"sub", "f16 rn.f16", sub_half},           {"sub", "f16x2 rn.f16x2", sub_pair},
    {"mul", "f16 rn.f16", mul_half},           {"mul", "f16x2 rn.f16x2", mul_pair},
    {"fma", "rn.f16", fma_half},               {"fma", "rn.f16x2", fma_pair},
    {"cvt", "f32.f16", single_from_half},      {"cvt", "rn.f16.f32", half_from_single},
    {"cvt", "f32.bf16", single_from_bf16},     {"cvt", "rn.bf16.f32", bf16_from_single},
    {0},
};
// clang-format on

op_handler *SIMD_NAME(fast_half_handler)(const struct ptx_instruction *instruction)
{
    return fast_find(forms, instruction);
}
