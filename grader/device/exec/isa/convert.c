// cvt, between every pair of types.
#include "device/exec/isa/form.h"

#include <math.h>

#define INTEGERS "u8 u16 u32 u64 s8 s16 s32 s64"
#define FLOATS "f16 bf16 f32 f64"
#define ROUNDINGS "rn rz rm rp"
#define INTEGER_ROUNDINGS "rni rzi rmi rpi"

static bool source_is_signed(const struct form *form)
{
    return ptx_type_class(form->source_type) == PTX_CLASS_SIGNED;
}

// Here .ftz touches only single precision, and not on its way to half.
static uint64_t flush_if_asked(const struct form *form, const struct number_format *format, uint64_t bits)
{
    return form_has(form, FLAG_FTZ) && format == &FORMAT_F32 ? number_flush(format, bits) : bits;
}

static double source_value(const struct form *form, uint64_t bits)
{
    if (form->type == PTX_F16)
        return number_value(form->source_format, bits);
    return number_value(form->source_format, flush_if_asked(form, form->source_format, bits));
}

static double round_to_integer(double value, enum rounding rounding)
{
    switch (rounding) {
    case ROUND_TO_ZERO:
        return trunc(value);
    case ROUND_DOWN:
        return floor(value);
    case ROUND_UP:
        return ceil(value);
    default:
        return rint(value);
    }
}

static uint64_t limit_float(const struct form *form, uint64_t bits)
{
    const struct number_format *format = form->format;
    if (form_has(form, FLAG_SAT))
        return number_saturate(format, flush_if_asked(form, format, bits));
    if (number_is_nan(format, bits) && !(format->lacks_infinity && form_has(form, FLAG_SATFINITE)))
        return bits;
    uint64_t sign = bits & number_sign(format);
    if (form_has(form, FLAG_RELU) && sign)
        return 0;
    if (form_has(form, FLAG_SATFINITE) && number_magnitude(format, bits) > number_largest(format))
        return sign | number_largest(format);
    return flush_if_asked(form, format, bits);
}

// A conversion to or from double precision keeps a NaN's sign and the top of its payload.
static uint64_t convert_nan(const struct form *form, uint64_t bits)
{
    const struct number_format *from = form->source_format, *to = form->format;
    if (form_has(form, FLAG_SAT))
        return 0;
    if (from != &FORMAT_F64 && to != &FORMAT_F64)
        return number_nan(to);
    if (form_has(form, FLAG_FTZ) && from == &FORMAT_F32)
        bits = SINGLE_NAN;
    uint64_t payload = bits << (64 - from->fraction_bits) | UINT64_C(1) << 63;
    return (bits & number_sign(from) ? number_sign(to) : 0) | number_infinity(to) |
           payload >> (64 - to->fraction_bits);
}

static uint64_t convert_float(const struct form *form, uint64_t bits)
{
    if (number_is_nan(form->source_format, bits))
        return convert_nan(form, bits);
    return limit_float(form, number_round(form->format, source_value(form, bits), form->rounding));
}

LANE_FUNCTION(integer_to_integer)
{
    if (!form_has(form, FLAG_SAT))
        return lane->a;
    __int128 value = source_is_signed(form) ? (__int128)(int64_t)lane->a : (__int128)lane->a;
    return saturate(value, form->bits, form->is_signed);
}

LANE_FUNCTION(integer_to_float)
{
    bool negative = source_is_signed(form) && (int64_t)lane->a < 0;
    return limit_float(form,
                       number_pack(form->format, negative, negative ? -lane->a : lane->a, 0, form->rounding));
}

LANE_FUNCTION(float_to_integer)
{
    double value = round_to_integer(source_value(form, lane->a), form->rounding);
    if (isnan(value))
        return form->source_type == PTX_F64 || form->bits == 64 ? UINT64_C(1) << (form->bits - 1) : 0;
    const double beyond = 0x1p64;
    return saturate((__int128)(value > beyond    ? beyond
                               : value < -beyond ? -beyond
                                                 : value),
                    form->bits, form->is_signed);
}

LANE_FUNCTION(float_to_float)
{
    // These only move bits, so even a NaN comes through whole.
    bool widens_bf16 = form->source_type == PTX_BF16 && form->type == PTX_F32;
    if (!form->flags && (widens_bf16 || (form->type == form->source_type && form->bits >= 32)))
        return widens_bf16 ? lane->a << 16 : lane->a;
    return convert_float(form, lane->a);
}

LANE_FUNCTION(float_to_whole_float)
{
    if (number_is_nan(form->source_format, lane->a))
        return convert_nan(form, lane->a);
    double value = round_to_integer(source_value(form, lane->a), form->rounding);
    return limit_float(form, number_round(form->format, value, form->rounding));
}

LANE_FUNCTION(float_to_tf32)
{
    unsigned dropped = FORMAT_F32.fraction_bits - FORMAT_TF32.fraction_bits;
    // .rna is done in integers, and treats a NaN as it does infinity.
    if (form->rounding == ROUND_NEAREST_AWAY && number_is_nan(&FORMAT_F32, lane->a))
        return ((lane->a >> dropped) - form_has(form, FLAG_SATFINITE)) << dropped;
    return convert_float(form, lane->a) << dropped;
}

LANE_FUNCTION(two_floats_to_pair)
{
    return convert_float(form, lane->a) << form->bits | convert_float(form, lane->b);
}

LANE_FUNCTION(pair_to_pair)
{
    unsigned bits = ptx_type_bits(form->source_type);
    return two_floats_to_pair(form, &(struct lane){.a = lane->a >> bits, .b = lane->a & low_mask(bits)});
}

LANE_FUNCTION(pack_integers)
{
    uint64_t mask = low_mask(form->bits);
    uint64_t high = saturate((int64_t)lane->a, form->bits, form->is_signed) & mask;
    uint64_t low = saturate((int64_t)lane->b, form->bits, form->is_signed) & mask;
    return (lane->c << form->bits | high) << form->bits | low;
}

const struct opcode_definition convert_definitions[] = {
    {"cvt", INTEGERS, INTEGERS, NULL, "sat", "ts", integer_to_integer, 0},
    {"cvt", FLOATS, INTEGERS, ROUNDINGS, "ftz sat", "ts", integer_to_float, 0},
    {"cvt", INTEGERS, FLOATS, INTEGER_ROUNDINGS, "ftz sat", "ts", float_to_integer, 0},
    {"cvt", FLOATS, FLOATS, NULL, ROUNDINGS " ftz sat relu satfinite", "ts", float_to_float, 0},
    {"cvt", FLOATS, FLOATS, INTEGER_ROUNDINGS, "ftz sat", "ts", float_to_whole_float, 0},
    {"cvt", "tf32", "f32", "rn rz rna", "relu satfinite", "ts", float_to_tf32, 0},
    {"cvt", "f16x2 bf16x2 e4m3x2 e5m2x2", "f32", "rn rz", "relu satfinite", "tss", two_floats_to_pair, 0},
    {"cvt", "e4m3x2 e5m2x2", "f16x2", "rn", "relu satfinite", "ts", pair_to_pair, 0},
    {"cvt", "f16x2", "e4m3x2 e5m2x2", "rn", "relu", "ts", pair_to_pair, 0},
    {"cvt", "u16 s16", "s32", "pack", "sat", "uss", pack_integers, 0},
    {"cvt", "u2 s2 u4 s4 u8 s8", "s32", "pack", "sat", "ussu", pack_integers, 0},
    {0},
};
