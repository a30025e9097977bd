// Comparison and selection.
#include "device/exec/isa/form.h"

#define VALUES "b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64"
#define COMPARED VALUES " f16 f16x2 bf16 bf16x2"
#define SET_RESULTS "u16 s16 u32 s32 f32 f16 f16x2 bf16 bf16x2"
#define COMPARISONS "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan"

enum relation {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    UNORDERED = 8,
};

// The relations under which each of COMPARISONS holds.
static const unsigned comparisons[] = {
    EQUAL,
    LESS | GREATER,
    LESS,
    LESS | EQUAL,
    GREATER,
    GREATER | EQUAL,
    LESS,
    LESS | EQUAL,
    GREATER,
    GREATER | EQUAL,
    UNORDERED | EQUAL,
    UNORDERED | LESS | GREATER,
    UNORDERED | LESS,
    UNORDERED | LESS | EQUAL,
    UNORDERED | GREATER,
    UNORDERED | GREATER | EQUAL,
    LESS | EQUAL | GREATER,
    UNORDERED,
};

static enum relation relate(const struct form *form, uint64_t a, uint64_t b)
{
    const struct number_format *format = form->source_format;
    if (format) {
        bool flush = form_has(form, FLAG_FTZ);
        double x = number_value(format, flush ? number_flush(format, a) : a);
        double y = number_value(format, flush ? number_flush(format, b) : b);
        return x < y ? LESS : x > y ? GREATER : x == y ? EQUAL : UNORDERED;
    }
    if (a == b)
        return EQUAL;
    bool is_signed = ptx_type_class(form->source_type) == PTX_CLASS_SIGNED;
    return (is_signed ? (int64_t)a < (int64_t)b : a < b) ? LESS : GREATER;
}

static bool combine(const struct form *form, bool value, bool other)
{
    if (form_has(form, FLAG_AND))
        return value && other;
    if (form_has(form, FLAG_OR))
        return value || other;
    return form_has(form, FLAG_XOR) ? value != other : value;
}

LANE_FUNCTION(set_predicate)
{
    bool holds = comparisons[form->choice] & relate(form, lane->a, lane->b);
    lane->second = combine(form, !holds, lane->c);
    return combine(form, holds, lane->c);
}

LANE_FUNCTION(set_value)
{
    if (!set_predicate(form, lane))
        return 0;
    return form->format ? number_round(form->format, 1, ROUND_NEAREST_EVEN) : UINT64_MAX;
}

LANE_FUNCTION(select_by_predicate)
{
    return lane->c ? lane->a : lane->b;
}

LANE_FUNCTION(select_by_sign)
{
    return relate(form, lane->c, 0) & (GREATER | EQUAL) ? lane->a : lane->b;
}

// To PTX, zero is a normal number.
LANE_FUNCTION(test_class)
{
    bool is_nan = number_is_nan(form->format, lane->a);
    bool is_finite = number_magnitude(form->format, lane->a) < number_infinity(form->format);
    bool is_subnormal = number_flush(form->format, lane->a) != lane->a;
    bool answers[] = {is_finite, !is_finite && !is_nan,      !is_nan,
                      is_nan,    is_finite && !is_subnormal, is_subnormal};
    return answers[form->choice];
}

const struct opcode_definition compare_definitions[] = {
    {"setp", COMPARED, NULL, COMPARISONS, "ftz", "ptt", set_predicate, ELEMENTWISE | SECOND_RESULT},
    {"setp", COMPARED, NULL, COMPARISONS, "ftz and or xor", "pttp", set_predicate,
     ELEMENTWISE | SECOND_RESULT},
    {"set", SET_RESULTS, COMPARED, COMPARISONS, "ftz", "tss", set_value, ELEMENTWISE},
    {"set", SET_RESULTS, COMPARED, COMPARISONS, "ftz and or xor", "tssp", set_value, ELEMENTWISE},
    {"selp", VALUES, NULL, NULL, NULL, "tttp", select_by_predicate, 0},
    {"slct", VALUES, "s32 f32", NULL, "ftz", "ttts", select_by_sign, 0},
    {"testp", "f32 f64", NULL, "finite infinite number notanumber normal subnormal", NULL, "pt", test_class,
     0},
    {0},
};
