// Integers of any width, and binary floats of any format, held in 64 bits.
#ifndef WARPGRADE_DEVICE_EXEC_ISA_NUMBER_H
#define WARPGRADE_DEVICE_EXEC_ISA_NUMBER_H

#include "device/ptx/instruction.h"

#include <string.h>

enum rounding {
    ROUND_NEAREST_EVEN,
    ROUND_TO_ZERO,
    ROUND_DOWN,
    ROUND_UP,
    ROUND_NEAREST_AWAY,
};

struct number_format {
    unsigned exponent_bits, fraction_bits;
    bool lacks_infinity; // e4m3, whose top exponent holds numbers and one NaN
};

extern const struct number_format FORMAT_F64, FORMAT_F32, FORMAT_TF32, FORMAT_F16, FORMAT_BF16, FORMAT_E4M3,
    FORMAT_E5M2;

// What single-precision arithmetic gives for every NaN, and what double precision gives for an invalid
// operation.
#define SINGLE_NAN UINT32_C(0x7fffffff)
#define DOUBLE_NAN UINT64_C(0xfff8000000000000)
#define DOUBLE_QUIET (UINT64_C(1) << 51)
#define SINGLE_SIGN UINT32_C(0x80000000)
#define SINGLE_INFINITY UINT32_C(0x7f800000)

static inline uint64_t low_mask(unsigned bits)
{
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

// The low `bits` bits, of which there is at least one, as a 64-bit number.
static inline uint64_t extend(uint64_t value, unsigned bits, bool is_signed)
{
    unsigned spare = 64 - bits;
    return is_signed ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}

static inline uint64_t saturate(__int128 value, unsigned bits, bool is_signed)
{
    __int128 most = low_mask(bits - is_signed), least = is_signed ? -most - 1 : 0;
    return (uint64_t)(value > most ? most : value < least ? least : value);
}

#define BIT_CAST(name, to, from)                      \
    static inline to name(from value)                 \
    {                                                 \
        to same_bits;                                 \
        memcpy(&same_bits, &value, sizeof same_bits); \
        return same_bits;                             \
    }
BIT_CAST(as_float, float, uint32_t)
BIT_CAST(as_double, double, uint64_t)
BIT_CAST(float_bits, uint32_t, float)
BIT_CAST(double_bits, uint64_t, double)

static inline uint64_t number_sign(const struct number_format *format)
{
    return UINT64_C(1) << (format->exponent_bits + format->fraction_bits);
}

static inline uint64_t number_infinity(const struct number_format *format)
{
    return low_mask(format->exponent_bits) << format->fraction_bits;
}

static inline uint64_t number_magnitude(const struct number_format *format, uint64_t bits)
{
    return bits & (number_sign(format) - 1);
}

static inline uint64_t number_nan(const struct number_format *format)
{
    return format == &FORMAT_F64 ? DOUBLE_NAN : number_sign(format) - 1;
}

static inline uint64_t number_largest(const struct number_format *format)
{
    return format->lacks_infinity ? number_sign(format) - 2 : number_infinity(format) - 1;
}

static inline bool number_is_nan(const struct number_format *format, uint64_t bits)
{
    return number_magnitude(format, bits) > number_largest(format) + !format->lacks_infinity;
}

// A subnormal number becomes a zero of its sign.
static inline uint64_t number_flush(const struct number_format *format, uint64_t bits)
{
    return bits & number_infinity(format) ? bits : bits & number_sign(format);
}

// Of one element, for a packed type. NULL for an integer.
const struct number_format *number_format_of(enum ptx_type type);
// The type itself when it is not packed.
enum ptx_type number_element_type(enum ptx_type type);

// Exact, since a double holds every value of every format.
double number_value(const struct number_format *format, uint64_t bits);
// Every NaN becomes number_nan.
uint64_t number_round(const struct number_format *format, double value, enum rounding rounding);
// Rounds significand * 2^exponent.
uint64_t number_pack(const struct number_format *format, bool negative, uint64_t significand, int exponent,
                     enum rounding rounding);
// Clamps to [0, 1], where a NaN is 0.
uint64_t number_saturate(const struct number_format *format, uint64_t bits);
// A sum whose last bit is set when it is inexact, so that rounding it to a narrower format rounds only once.
double number_sticky_sum(double a, double b);
// The GPU's a * b + c in double precision, with the NaN that it gives.
uint64_t number_fused_double(uint64_t a, uint64_t b, uint64_t c);
// The first NaN among these, made quiet, or else the NaN of an invalid operation.
uint64_t number_double_nan(uint64_t first, uint64_t second, uint64_t third);

#endif
