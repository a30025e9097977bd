// The .approx instructions, as the steps that ptxas builds around the special function unit. The unit knows
// no subnormal numbers, so without .ftz they are scaled out of the way and back.
#include "device/exec/isa/form.h"
#include "device/exec/isa/isa.h"
#include "device/exec/isa/sfu.h"

#include <float.h>
#include <math.h>

#define SUBNORMAL_SCALE 0x1p24F
// Above this, a reciprocal is subnormal.
#define HUGE_DIVISOR 0x1p126F
#define TURNS_PER_RADIAN 0x1.45f306p-3

static float operand(const struct form *form, uint64_t bits)
{
    return as_float((uint32_t)(form_has(form, FLAG_FTZ) ? number_flush(&FORMAT_F32, bits) : bits));
}

static uint64_t result(const struct form *form, float value)
{
    return isnan(value) ? SINGLE_NAN : float_bits(operand(form, float_bits(value)));
}

static float apply(uint32_t function(uint32_t), float x)
{
    return as_float(function(float_bits(x)));
}

static bool needs_scaling(const struct form *form, float x)
{
    return !form_has(form, FLAG_FTZ) && fabsf(x) < FLT_MIN;
}

LANE_FUNCTION(reciprocal)
{
    float x = operand(form, lane->a);
    bool huge = !form_has(form, FLAG_FTZ) && fabsf(x) > HUGE_DIVISOR;
    float scale = huge ? 0.25F : needs_scaling(form, x) ? SUBNORMAL_SCALE : 1;
    return result(form, scale * apply(sfu_reciprocal, x * scale));
}

// The last step is a multiplication, which isa_fuse may have given an addend.
LANE_FUNCTION(divide)
{
    float a = operand(form, lane->a), b = operand(form, lane->b);
    bool huge = form->choice == 1 && fabsf(b) > HUGE_DIVISOR;
    float scale = huge ? 0.25F : needs_scaling(form, b) ? SUBNORMAL_SCALE : 1;
    float inverse = form_has(form, FLAG_FOLDED) ? 1 / (b * scale) : apply(sfu_reciprocal, b * scale);
    a = operand(form, float_bits(form_has(form, FLAG_NEGATE_PRODUCT) ? -a * scale : a * scale));
    if (form->source_count == 2)
        return result(form, a * inverse);
    float c = operand(form, lane->c);
    uint64_t sum = result(form, fmaf(a, inverse, form_has(form, FLAG_NEGATE_ADDEND) ? -c : c));
    return form_has(form, FLAG_SAT) ? number_saturate(&FORMAT_F32, sum) : sum;
}

LANE_FUNCTION(square_root)
{
    float x = operand(form, lane->a);
    if (needs_scaling(form, x))
        return result(form, apply(sfu_square_root, x * SUBNORMAL_SCALE) * 0x1p-12F);
    return sfu_square_root(float_bits(x));
}

LANE_FUNCTION(reciprocal_root)
{
    float x = operand(form, lane->a);
    if (needs_scaling(form, x))
        return result(form, apply(sfu_reciprocal_root, x * SUBNORMAL_SCALE) * 0x1p12F);
    return sfu_reciprocal_root(float_bits(x));
}

LANE_FUNCTION(logarithm)
{
    float x = operand(form, lane->a);
    if (needs_scaling(form, x))
        return result(form, apply(sfu_log2, x * SUBNORMAL_SCALE) - 24);
    return sfu_log2(float_bits(x));
}

LANE_FUNCTION(power_of_two)
{
    float x = operand(form, lane->a);
    if (form_has(form, FLAG_FTZ) || !(x < -126))
        return sfu_exp2(float_bits(x));
    float root = apply(sfu_exp2, x * 0.5F);
    return result(form, root * root);
}

static uint32_t turns_of(uint64_t radians)
{
    return (uint32_t)number_round(&FORMAT_F32, as_float((uint32_t)radians) * TURNS_PER_RADIAN, ROUND_TO_ZERO);
}

void isa_approximate_waves(float angle, float *sine, float *cosine)
{
    uint32_t turns = turns_of(float_bits(angle));
    *sine = as_float(sfu_sine(turns));
    *cosine = as_float(sfu_cosine(turns));
}

LANE_FUNCTION(sine)
{
    return sfu_sine(turns_of(lane->a));
}

LANE_FUNCTION(cosine)
{
    return sfu_cosine(turns_of(lane->a));
}

static uint64_t through_single(const struct form *form, uint32_t function(uint32_t), uint64_t bits)
{
    float value = apply(function, (float)number_value(form->format, bits));
    return number_round(form->format, value, ROUND_TO_ZERO);
}

LANE_FUNCTION(hyperbolic_tangent)
{
    return through_single(form, sfu_tanh, lane->a);
}

LANE_FUNCTION(narrow_power_of_two)
{
    // Truncating would keep an overflow finite.
    uint64_t infinity = number_infinity(form->format);
    bool overflows = number_value(form->format, lane->a) >= 1 << (form->format->exponent_bits - 1);
    return overflows ? infinity : through_single(form, sfu_exp2, lane->a);
}

// The unit sees and gives only the upper word of a double. A power of four is taken out of the operand, and
// `power` of its root is put back into the result.
static uint64_t through_upper_word(uint32_t function(uint32_t), uint64_t bits, int power)
{
    double x = as_double(number_flush(&FORMAT_F64, bits) >> 32 << 32);
    int root = isnormal(x) ? ilogb(x) / 2 : 0;
    double y = ldexp(apply(function, (float)ldexp(x, -2 * root)), power * root);
    return isnan(y) ? (uint64_t)SINGLE_NAN << 32 : number_flush(&FORMAT_F64, double_bits(y)) >> 32 << 32;
}

LANE_FUNCTION(rough_double_reciprocal)
{
    return through_upper_word(sfu_reciprocal, lane->a, -2);
}

LANE_FUNCTION(rough_double_reciprocal_root)
{
    return through_upper_word(sfu_reciprocal_root, lane->a, -1);
}

LANE_FUNCTION(double_reciprocal_root)
{
    double x = as_double(lane->a), scale = 1;
    if (isnan(x))
        return lane->a | DOUBLE_QUIET;
    if (x < 0)
        return DOUBLE_NAN;
    if (x == 0 || isinf(x))
        return double_bits(1 / x);
    if (x < DBL_MIN) {
        x *= 0x1p54;
        scale = 0x1p27;
    }
    double guess = as_double(rough_double_reciprocal_root(form, &(struct lane){.a = double_bits(x)}));
    double error = fma(x, -(guess * guess), 1);
    return double_bits(fma(fma(error, 0.375, 0.5), guess * error, guess) * scale);
}

// What ptxas computes itself, when the operand is a constant.
#define FOLDED(name, expression)                  \
    LANE_FUNCTION(name)                           \
    {                                             \
        double x = operand(form, lane->a);        \
        return result(form, (float)(expression)); \
    }

// clang-format off
FOLDED(folded_reciprocal, 1 / x)
FOLDED(folded_square_root, sqrt(x))
FOLDED(folded_reciprocal_root, 1 / sqrt(x))
FOLDED(folded_logarithm, log2(x))
FOLDED(folded_power_of_two, exp2(x))
FOLDED(folded_sine, sin(x))
FOLDED(folded_cosine, cos(x))
// clang-format on

const struct opcode_definition approximate_definitions[] = {
    {"rcp", "f32", NULL, "approx", "ftz", "tt", reciprocal, 0},
    {"div", "f32", NULL, "approx full", "ftz folded", "ttt", divide, 0},
    {"div_add", "f32", NULL, "approx full", "ftz sat folded negate_product negate_addend", "tttt", divide, 0},
    {"sqrt", "f32", NULL, "approx", "ftz", "tt", square_root, 0},
    {"rsqrt", "f32", NULL, "approx", "ftz", "tt", reciprocal_root, 0},
    {"lg2", "f32", NULL, "approx", "ftz", "tt", logarithm, 0},
    {"ex2", "f32", NULL, "approx", "ftz", "tt", power_of_two, 0},
    {"ex2", "f16 f16x2 bf16 bf16x2", NULL, "approx", "ftz", "tt", narrow_power_of_two, ELEMENTWISE},
    {"sin", "f32", NULL, "approx", "ftz", "tt", sine, 0},
    {"cos", "f32", NULL, "approx", "ftz", "tt", cosine, 0},
    {"tanh", "f32 f16 f16x2 bf16 bf16x2", NULL, "approx", NULL, "tt", hyperbolic_tangent, ELEMENTWISE},
    {"rcp", "f64", NULL, "approx", "ftz", "tt", rough_double_reciprocal, 0},
    {"rsqrt", "f64", NULL, "approx", NULL, "tt", double_reciprocal_root, 0},
    {"rsqrt", "f64", NULL, "approx", "ftz", "tt", rough_double_reciprocal_root, 0},
    {"rcp", "f32", NULL, "folded", "approx ftz", "tt", folded_reciprocal, 0},
    {"sqrt", "f32", NULL, "folded", "approx ftz", "tt", folded_square_root, 0},
    {"rsqrt", "f32", NULL, "folded", "approx ftz", "tt", folded_reciprocal_root, 0},
    {"lg2", "f32", NULL, "folded", "approx ftz", "tt", folded_logarithm, 0},
    {"ex2", "f32", NULL, "folded", "approx ftz", "tt", folded_power_of_two, 0},
    {"sin", "f32", NULL, "folded", "approx ftz", "tt", folded_sine, 0},
    {"cos", "f32", NULL, "folded", "approx ftz", "tt", folded_cosine, 0},
    {0},
};
