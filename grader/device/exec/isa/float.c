// Float arithmetic that is rounded exactly, in every format.
//
// The work is done in double precision under the instruction's rounding mode, and then rounded to the format.
// Rounding twice in one direction is harmless, and so is rounding twice to nearest, since a double has more
// than twice the digits of the other formats. Only a fused sum needs care.
#include "device/exec/isa/form.h"
#include "device/exec/isa/isa.h"

#include <math.h>

#define HALVES "f16 f16x2 bf16 bf16x2"
#define FLOATS "f32 f64 f32x2 " HALVES
#define NEGATIONS "negate_product negate_addend"
#define ROUNDINGS "rn rz rm rp"

// rcp.f64 accepts .ftz, and ignores it.
static bool flushes(const struct form *form)
{
    return form_has(form, FLAG_FTZ) && form->format != &FORMAT_F64;
}

static uint64_t flush_if_asked(const struct form *form, uint64_t bits)
{
    return flushes(form) ? number_flush(form->format, bits) : bits;
}

static double value_of(const struct form *form, uint64_t bits)
{
    return number_value(form->format, flush_if_asked(form, bits));
}

// Only double precision passes on a NaN operand: the first one among these.
static uint64_t nan_result(const struct form *form, uint64_t first, uint64_t second, uint64_t third)
{
    return form->format == &FORMAT_F64 ? number_double_nan(first, second, third) : number_nan(form->format);
}

// A result is flushed if it is below the least normal number when rounded to full precision, as its double
// is.
static uint64_t round_result(const struct form *form, double value)
{
    const struct number_format *format = form->format;
    uint64_t bits = number_round(format, value, form->rounding), least_normal = UINT64_C(1)
                                                                                << format->fraction_bits;
    if (flushes(form) &&
        number_magnitude(format, number_round(format, 2 * value, form->rounding)) < 2 * least_normal)
        return bits & number_sign(format);
    return bits;
}

static uint64_t finish(const struct form *form, const struct lane *lane, double value)
{
    uint64_t bits = isnan(value) ? nan_result(form, lane->b, lane->c, lane->a) : round_result(form, value);
    if (form_has(form, FLAG_RELU) && bits & number_sign(form->format))
        return 0;
    return form_has(form, FLAG_SAT) ? number_saturate(form->format, bits) : bits;
}

LANE_FUNCTION(add)
{
    return finish(form, lane, value_of(form, lane->a) + value_of(form, lane->b));
}

LANE_FUNCTION(subtract)
{
    return finish(form, lane, value_of(form, lane->a) - value_of(form, lane->b));
}

LANE_FUNCTION(multiply)
{
    return finish(form, lane, value_of(form, lane->a) * value_of(form, lane->b));
}

LANE_FUNCTION(multiply_add)
{
    double a = value_of(form, lane->a), b = value_of(form, lane->b), c = value_of(form, lane->c);
    if (form_has(form, FLAG_NEGATE_PRODUCT))
        a = -a;
    if (form_has(form, FLAG_NEGATE_ADDEND))
        c = -c;
    if (form->format == &FORMAT_F64)
        return finish(form, lane, fma(a, b, c));
    return finish(form, lane, form->rounding == ROUND_NEAREST_EVEN ? number_sticky_sum(a * b, c) : a * b + c);
}

LANE_FUNCTION(divide)
{
    double quotient = value_of(form, lane->a) / value_of(form, lane->b);
    return isnan(quotient) ? nan_result(form, lane->a, lane->b, 0) : finish(form, lane, quotient);
}

LANE_FUNCTION(reciprocal)
{
    return finish(form, lane, 1 / value_of(form, lane->a));
}

LANE_FUNCTION(square_root)
{
    return finish(form, lane, sqrt(value_of(form, lane->a)));
}

LANE_FUNCTION(absolute)
{
    return finish(form, lane, fabs(value_of(form, lane->a)));
}

LANE_FUNCTION(negate)
{
    return finish(form, lane, -value_of(form, lane->a));
}

LANE_FUNCTION(copy_sign)
{
    return (lane->a & number_sign(form->format)) | number_magnitude(form->format, lane->b);
}

// A number beats a NaN unless .NaN is given, and -0 is less than +0.
static uint64_t extreme_of_two(const struct form *form, uint64_t a, uint64_t b, bool greatest)
{
    const struct number_format *format = form->format;
    uint64_t sign = form_has(form, FLAG_XORSIGN) ? (a ^ b) & number_sign(format) : 0;
    a = flush_if_asked(form, form_has(form, FLAG_ABS) ? number_magnitude(format, a) : a);
    b = flush_if_asked(form, form_has(form, FLAG_ABS) ? number_magnitude(format, b) : b);

    bool a_is_nan = number_is_nan(format, a), b_is_nan = number_is_nan(format, b);
    if (form_has(form, FLAG_NAN) ? a_is_nan || b_is_nan : a_is_nan && b_is_nan)
        return nan_result(form, b, a, 0);
    if (a_is_nan || b_is_nan)
        return sign | (a_is_nan ? b : a);
    double x = number_value(format, a), y = number_value(format, b);
    bool a_is_greater = x == y ? a < b : x > y;
    return sign | (a_is_greater == greatest ? a : b);
}

static uint64_t extreme(const struct form *form, const struct lane *lane, bool greatest)
{
    uint64_t result = extreme_of_two(form, lane->a, lane->b, greatest);
    return form->source_count == 3 ? extreme_of_two(form, result, lane->c, greatest) : result;
}

LANE_FUNCTION(minimum)
{
    return extreme(form, lane, false);
}

LANE_FUNCTION(maximum)
{
    return extreme(form, lane, true);
}

const struct opcode_definition float_definitions[] = {
    {"add", FLOATS, NULL, NULL, ROUNDINGS " ftz sat", "ttt", add, ELEMENTWISE | HOST_ROUNDS},
    {"sub", FLOATS, NULL, NULL, ROUNDINGS " ftz sat", "ttt", subtract, ELEMENTWISE | HOST_ROUNDS},
    {"mul", FLOATS, NULL, NULL, ROUNDINGS " ftz sat", "ttt", multiply, ELEMENTWISE | HOST_ROUNDS},
    {"fma", "f32 f64 f32x2", NULL, ROUNDINGS, "ftz sat " NEGATIONS, "tttt", multiply_add,
     ELEMENTWISE | HOST_ROUNDS},
    {"fma", HALVES, NULL, "rn", "ftz sat relu " NEGATIONS, "tttt", multiply_add, ELEMENTWISE},
    {"mad", "f32 f64", NULL, ROUNDINGS, "ftz sat", "tttt", multiply_add, HOST_ROUNDS},
    {"div", "f32 f64", NULL, ROUNDINGS, "ftz", "ttt", divide, HOST_ROUNDS},
    {"rcp", "f32 f64", NULL, ROUNDINGS, "ftz", "tt", reciprocal, HOST_ROUNDS},
    {"sqrt", "f32 f64", NULL, ROUNDINGS, "ftz", "tt", square_root, HOST_ROUNDS},
    {"abs", "f32 f64 " HALVES, NULL, NULL, "ftz", "tt", absolute, ELEMENTWISE},
    {"neg", "f32 f64 " HALVES, NULL, NULL, "ftz", "tt", negate, ELEMENTWISE},
    {"copysign", "f32 f64", NULL, NULL, NULL, "ttt", copy_sign, 0},
    {"min", "f32 f64 " HALVES, NULL, NULL, "ftz NaN xorsign abs", "ttt", minimum, ELEMENTWISE},
    {"max", "f32 f64 " HALVES, NULL, NULL, "ftz NaN xorsign abs", "ttt", maximum, ELEMENTWISE},
    {"min", "f32", NULL, NULL, "ftz NaN abs", "tttt", minimum, 0},
    {"max", "f32", NULL, NULL, "ftz NaN abs", "tttt", maximum, 0},
    {0},
};

static uint16_t apply_to_halves(lane_function *function, enum ptx_type type, uint16_t a, uint16_t b)
{
    struct form form = {.format = number_format_of(type), .source_count = 2};
    return (uint16_t)function(&form, &(struct lane){.a = a, .b = b});
}

uint16_t isa_half_add(enum ptx_type type, uint16_t a, uint16_t b)
{
    return apply_to_halves(add, type, a, b);
}

uint16_t isa_half_min(enum ptx_type type, uint16_t a, uint16_t b)
{
    return apply_to_halves(minimum, type, a, b);
}

uint16_t isa_half_max(enum ptx_type type, uint16_t a, uint16_t b)
{
    return apply_to_halves(maximum, type, a, b);
}
