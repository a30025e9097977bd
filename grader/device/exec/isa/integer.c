// Integer arithmetic.
#include "device/exec/isa/form.h"

#define INTEGERS "u16 u32 u64 s16 s32 s64"
#define PACKED " u16x2 s16x2"
#define CARRY_TYPES "u32 s32 u64 s64"

enum {
    LOW_PART,
    HIGH_PART
};

static __int128 widen(const struct form *form, uint64_t value)
{
    return form->is_signed ? (__int128)(int64_t)value : (__int128)value;
}

static uint64_t clamp_if_asked(const struct form *form, __int128 value)
{
    return form_has(form, FLAG_SAT) ? saturate(value, form->bits, form->is_signed) : (uint64_t)value;
}

static uint64_t add_carrying(const struct form *form, struct lane *lane, uint64_t a, uint64_t b, bool carry)
{
    uint64_t mask = low_mask(form->bits);
    unsigned __int128 sum = (unsigned __int128)(a & mask) + (b & mask) + carry;
    lane->carry = (sum >> form->bits) & 1;
    return (uint64_t)sum;
}

// The GPU subtracts by adding the complement, so its flag says that nothing was borrowed.
static uint64_t subtract_borrowing(const struct form *form, struct lane *lane, bool borrow)
{
    return add_carrying(form, lane, lane->a, ~lane->b, !borrow);
}

LANE_FUNCTION(add)
{
    return clamp_if_asked(form, widen(form, lane->a) + widen(form, lane->b));
}

LANE_FUNCTION(subtract)
{
    return clamp_if_asked(form, widen(form, lane->a) - widen(form, lane->b));
}

LANE_FUNCTION(add_carry_out)
{
    return add_carrying(form, lane, lane->a, lane->b, false);
}

LANE_FUNCTION(add_carry_in)
{
    return add_carrying(form, lane, lane->a, lane->b, lane->carry);
}

LANE_FUNCTION(subtract_borrow_out)
{
    return subtract_borrowing(form, lane, false);
}

LANE_FUNCTION(subtract_borrow_in)
{
    return subtract_borrowing(form, lane, !lane->carry);
}

// A wide product is the low part of a result twice as wide.
static uint64_t product_part(const struct form *form, const struct lane *lane)
{
    unsigned __int128 product =
        (unsigned __int128)widen(form, lane->a) * (unsigned __int128)widen(form, lane->b);
    return (uint64_t)(form->choice == HIGH_PART ? product >> form->bits : product);
}

LANE_FUNCTION(multiply_add)
{
    return clamp_if_asked(form, widen(form, product_part(form, lane)) + widen(form, lane->c));
}

LANE_FUNCTION(multiply_add_carry_out)
{
    return add_carrying(form, lane, product_part(form, lane), lane->c, false);
}

LANE_FUNCTION(multiply_add_carry_in)
{
    return add_carrying(form, lane, product_part(form, lane), lane->c, lane->carry);
}

LANE_FUNCTION(multiply_add_24)
{
    uint64_t product = extend(lane->a, 24, form->is_signed) * extend(lane->b, 24, form->is_signed);
    uint64_t part = extend(form->choice == HIGH_PART ? product >> 16 : product, 32, form->is_signed);
    return clamp_if_asked(form, widen(form, part) + widen(form, lane->c));
}

LANE_FUNCTION(sum_absolute_difference)
{
    bool less = widen(form, lane->a) < widen(form, lane->b);
    return lane->c + (less ? lane->b - lane->a : lane->a - lane->b);
}

// PTX leaves division by zero open; the GPU gives all ones, for the remainder too.
LANE_FUNCTION(divide)
{
    if (lane->b == 0)
        return UINT64_MAX;
    if (!form->is_signed)
        return lane->a / lane->b;
    return lane->b == UINT64_MAX ? -lane->a : (uint64_t)((int64_t)lane->a / (int64_t)lane->b);
}

LANE_FUNCTION(remainder_of)
{
    if (lane->b == 0)
        return UINT64_MAX;
    if (!form->is_signed)
        return lane->a % lane->b;
    return lane->b == UINT64_MAX ? 0 : (uint64_t)((int64_t)lane->a % (int64_t)lane->b);
}

LANE_FUNCTION(absolute)
{
    return (int64_t)lane->a < 0 ? -lane->a : lane->a;
}

LANE_FUNCTION(negate)
{
    return -lane->a;
}

static uint64_t rectify_if_asked(const struct form *form, uint64_t value)
{
    return form_has(form, FLAG_RELU) && widen(form, value) < 0 ? 0 : value;
}

LANE_FUNCTION(minimum)
{
    return rectify_if_asked(form, widen(form, lane->a) < widen(form, lane->b) ? lane->a : lane->b);
}

LANE_FUNCTION(maximum)
{
    return rectify_if_asked(form, widen(form, lane->a) > widen(form, lane->b) ? lane->a : lane->b);
}

// dp4a has four bytes in `a`. dp2a has two halves, which meet the low or high two bytes of `b`.
LANE_FUNCTION(dot_product)
{
    unsigned count = form->choice < 0 ? 4 : 2, width = 32 / count;
    uint64_t b = form->choice == HIGH_PART ? lane->b >> 16 : lane->b, sum = lane->c;
    for (unsigned i = 0; i < count; i++)
        sum += extend(lane->a >> i * width, width, form->is_signed) *
               extend(b >> i * 8, 8, form->source_type == PTX_S32);
    return sum;
}

const struct opcode_definition integer_definitions[] = {
    {"add", INTEGERS PACKED, NULL, NULL, NULL, "ttt", add, ELEMENTWISE},
    {"add", "s32", NULL, "sat", NULL, "ttt", add, 0},
    {"add", CARRY_TYPES, NULL, "cc", NULL, "ttt", add_carry_out, 0},
    {"addc", CARRY_TYPES, NULL, NULL, "cc", "ttt", add_carry_in, READS_CARRY},
    {"sub", INTEGERS, NULL, NULL, NULL, "ttt", subtract, 0},
    {"sub", "s32", NULL, "sat", NULL, "ttt", subtract, 0},
    {"sub", CARRY_TYPES, NULL, "cc", NULL, "ttt", subtract_borrow_out, 0},
    {"subc", CARRY_TYPES, NULL, NULL, "cc", "ttt", subtract_borrow_in, READS_CARRY},
    {"mul", INTEGERS, NULL, "lo hi", NULL, "ttt", multiply_add, 0},
    {"mul", "u16 u32 s16 s32", NULL, "wide", NULL, "wtt", multiply_add, 0},
    {"mad", INTEGERS, NULL, "lo hi", NULL, "tttt", multiply_add, 0},
    {"mad", "s32", NULL, "lo hi", "sat", "tttt", multiply_add, 0},
    {"mad", "u16 u32 s16 s32", NULL, "wide", NULL, "wttw", multiply_add, 0},
    {"mad", CARRY_TYPES, NULL, "lo hi", "cc", "tttt", multiply_add_carry_out, 0},
    {"madc", CARRY_TYPES, NULL, "lo hi", "cc", "tttt", multiply_add_carry_in, READS_CARRY},
    {"mul24", "u32 s32", NULL, "lo hi", NULL, "ttt", multiply_add_24, 0},
    {"mad24", "u32 s32", NULL, "lo hi", "sat", "tttt", multiply_add_24, 0},
    {"sad", INTEGERS, NULL, NULL, NULL, "tttt", sum_absolute_difference, 0},
    {"div", INTEGERS, NULL, NULL, NULL, "ttt", divide, 0},
    {"rem", INTEGERS, NULL, NULL, NULL, "ttt", remainder_of, 0},
    {"abs", "s16 s32 s64", NULL, NULL, NULL, "tt", absolute, 0},
    {"neg", "s16 s32 s64", NULL, NULL, NULL, "tt", negate, 0},
    {"min", INTEGERS PACKED, NULL, NULL, "relu", "ttt", minimum, ELEMENTWISE},
    {"max", INTEGERS PACKED, NULL, NULL, "relu", "ttt", maximum, ELEMENTWISE},
    {"dp4a", "u32 s32", "u32 s32", NULL, NULL, "utsu", dot_product, 0},
    {"dp2a", "u32 s32", "u32 s32", "lo hi", NULL, "utsu", dot_product, 0},
    {0},
};
