// Conversions of 16-bit floats, to nearest, written so that loops over them become vector code.
#ifndef WARPGRADE_DEVICE_EXEC_ISA_HALF_H
#define WARPGRADE_DEVICE_EXEC_ISA_HALF_H

#include "device/exec/isa/number.h"
#include "device/exec/lanes.h"

#include <math.h>

#define HALF_NAN UINT32_C(0x7fff)
#define HALF_INFINITY UINT32_C(0x7c00)

// Reads the low 16 bits. The biases of the two exponents differ by 112.
LANES_INLINE float half_widen(uint32_t half)
{
    uint32_t magnitude = half & HALF_NAN;
    uint32_t finite = float_bits(magnitude < 0x400 ? (float)(int32_t)magnitude * 0x1p-24F
                                                   : as_float((magnitude << 13) + (112U << 23)));
    uint32_t bits = (half << 16 & SINGLE_SIGN) | (magnitude == HALF_INFINITY ? SINGLE_INFINITY : finite);
    return as_float(magnitude > HALF_INFINITY ? SINGLE_NAN : bits);
}

// Adding 0.5 rounds a small number to the places of a subnormal half.
LANES_INLINE uint32_t half_narrow(float value)
{
    float size = fabsf(value);
    uint32_t bits = float_bits(size);
    uint32_t normal = (bits - (112U << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    uint32_t subnormal = float_bits(size + 0.5F) - float_bits(0.5F);
    uint32_t magnitude = size < 0x1p-14F ? subnormal : size < 0x1p16F ? normal : HALF_INFINITY;
    return value == value ? (float_bits(value) >> 16 & 0x8000) | magnitude : HALF_NAN;
}

LANES_INLINE uint32_t bf16_narrow(uint32_t bits)
{
    return (bits & ~SINGLE_SIGN) > SINGLE_INFINITY ? HALF_NAN : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

#endif
