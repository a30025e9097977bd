// Logic, shifts and bit fields.
#include "device/exec/isa/form.h"

#define LOGIC_TYPES "pred b16 b32 b64"

static uint64_t at_most(uint64_t value, uint64_t limit)
{
    return value < limit ? value : limit;
}

// A bit position or count under .clamp or .wrap.
static unsigned limit_count(const struct form *form, uint64_t count)
{
    return (unsigned)(form_has(form, FLAG_CLAMP) ? at_most(count, 32) : count & 31);
}

LANE_FUNCTION(bitwise_and)
{
    return lane->a & lane->b;
}

LANE_FUNCTION(bitwise_or)
{
    return lane->a | lane->b;
}

LANE_FUNCTION(bitwise_xor)
{
    return lane->a ^ lane->b;
}

LANE_FUNCTION(bitwise_not)
{
    return ~lane->a;
}

LANE_FUNCTION(logical_not)
{
    return lane->a == 0;
}

LANE_FUNCTION(look_up_truth_table)
{
    uint64_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (lane->d >> row & 1)
            result |= (row & 4 ? lane->a : ~lane->a) & (row & 2 ? lane->b : ~lane->b) &
                      (row & 1 ? lane->c : ~lane->c);
    return result;
}

LANE_FUNCTION(shift_left)
{
    return lane->b < 64 ? lane->a << lane->b : 0;
}

LANE_FUNCTION(shift_right)
{
    if (form->is_signed)
        return (uint64_t)((int64_t)lane->a >> at_most(lane->b, 63));
    return lane->b < 64 ? lane->a >> lane->b : 0;
}

LANE_FUNCTION(funnel_shift)
{
    uint64_t both = lane->b << 32 | lane->a;
    unsigned count = limit_count(form, lane->c);
    return form->choice == 0 ? both << count >> 32 : both >> count;
}

LANE_FUNCTION(count_ones)
{
    return (uint64_t)__builtin_popcountll(lane->a);
}

LANE_FUNCTION(count_leading_zeros)
{
    return lane->a ? (unsigned)__builtin_clzll(lane->a) - (64 - form->bits) : form->bits;
}

LANE_FUNCTION(find_highest_bit)
{
    uint64_t value = form->is_signed && (int64_t)lane->a < 0 ? ~lane->a : lane->a;
    if (value == 0)
        return UINT64_MAX;
    unsigned position = 63 - (unsigned)__builtin_clzll(value);
    return form_has(form, FLAG_SHIFTAMT) ? form->bits - 1 - position : position;
}

LANE_FUNCTION(find_nth_set_bit)
{
    int64_t offset = (int64_t)lane->c, position = (int64_t)lane->b;
    if (offset == 0)
        return position < 32 && lane->a >> position & 1 ? lane->b : UINT64_MAX;
    int step = offset > 0 ? 1 : -1;
    for (; position >= 0 && position < 32; position += step)
        if (lane->a >> position & 1 && (offset -= step) == 0)
            return (uint64_t)position;
    return UINT64_MAX;
}

LANE_FUNCTION(reverse_bits)
{
    uint64_t value = __builtin_bswap64(lane->a);
    value = (value >> 4 & 0x0f0f0f0f0f0f0f0f) | (value & 0x0f0f0f0f0f0f0f0f) << 4;
    value = (value >> 2 & 0x3333333333333333) | (value & 0x3333333333333333) << 2;
    value = (value >> 1 & 0x5555555555555555) | (value & 0x5555555555555555) << 1;
    return value >> (64 - form->bits);
}

// The 32-bit forms look at only the low byte of a position or length.
static uint64_t field_operand(const struct form *form, uint64_t value)
{
    return form->bits == 32 ? value & 0xff : value;
}

LANE_FUNCTION(extract_field)
{
    uint64_t position = field_operand(form, lane->b), length = field_operand(form, lane->c);
    if (length == 0)
        return 0;
    uint64_t shifted = shift_right(form, &(struct lane){.a = lane->a, .b = position});
    return extend(shifted, (unsigned)at_most(length, 64), form->is_signed);
}

LANE_FUNCTION(insert_field)
{
    uint64_t position = field_operand(form, lane->c), length = field_operand(form, lane->d);
    if (position >= form->bits)
        return lane->b;
    uint64_t field = low_mask((unsigned)length) << position;
    return (lane->b & ~field) | (lane->a << position & field);
}

LANE_FUNCTION(extend_field)
{
    unsigned length = limit_count(form, lane->b);
    return length ? extend(lane->a, length, form->is_signed) : 0;
}

LANE_FUNCTION(make_mask)
{
    return low_mask(limit_count(form, lane->b)) << limit_count(form, lane->a);
}

LANE_FUNCTION(permute_bytes)
{
    // What each named mode selects, by the low two bits of `c`.
    static const uint16_t modes[][4] = {
        {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123}, {0x0000, 0x1111, 0x2222, 0x3333},
        {0x3210, 0x3211, 0x3222, 0x3333}, {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232},
    };
    uint64_t selectors = form->choice < 0 ? lane->c : modes[form->choice][lane->c & 3];
    uint64_t bytes = lane->b << 32 | lane->a, result = 0;
    for (unsigned i = 0; i < 4; i++, selectors >>= 4) {
        uint64_t byte = bytes >> 8 * (selectors & 7) & 0xff;
        if (selectors & 8)
            byte = byte & 0x80 ? 0xff : 0;
        result |= byte << 8 * i;
    }
    return result;
}

const struct opcode_definition bit_definitions[] = {
    {"and", LOGIC_TYPES, NULL, NULL, NULL, "ttt", bitwise_and, 0},
    {"or", LOGIC_TYPES, NULL, NULL, NULL, "ttt", bitwise_or, 0},
    {"xor", LOGIC_TYPES, NULL, NULL, NULL, "ttt", bitwise_xor, 0},
    {"not", LOGIC_TYPES, NULL, NULL, NULL, "tt", bitwise_not, 0},
    {"cnot", "b16 b32 b64", NULL, NULL, NULL, "tt", logical_not, 0},
    {"lop3", "b32", NULL, NULL, NULL, "ttttu", look_up_truth_table, 0},
    {"shl", "b16 b32 b64", NULL, NULL, NULL, "ttu", shift_left, 0},
    {"shr", "b16 b32 b64 u16 u32 u64 s16 s32 s64", NULL, NULL, NULL, "ttu", shift_right, 0},
    {"shf", "b32", NULL, "l r", "clamp wrap", "tttu", funnel_shift, 0},
    {"popc", "b32 b64", NULL, NULL, NULL, "ut", count_ones, 0},
    {"clz", "b32 b64", NULL, NULL, NULL, "ut", count_leading_zeros, 0},
    {"bfind", "u32 u64 s32 s64", NULL, NULL, "shiftamt", "ut", find_highest_bit, 0},
    {"fns", "b32", NULL, NULL, NULL, "ttui", find_nth_set_bit, 0},
    {"brev", "b32 b64", NULL, NULL, NULL, "tt", reverse_bits, 0},
    {"bfe", "u32 u64 s32 s64", NULL, NULL, NULL, "ttuu", extract_field, 0},
    {"bfi", "b32 b64", NULL, NULL, NULL, "tttuu", insert_field, 0},
    {"szext", "u32 s32", NULL, "clamp wrap", NULL, "ttu", extend_field, 0},
    {"bmsk", "b32", NULL, "clamp wrap", NULL, "tuu", make_mask, 0},
    {"prmt", "b32", NULL, NULL, NULL, "tttt", permute_bytes, 0},
    {"prmt", "b32", NULL, "f4e b4e rc8 ecl ecr rc16", NULL, "tttt", permute_bytes, 0},
    {0},
};
