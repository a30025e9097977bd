#include "rubric/term.h"

#include <inttypes.h>
#include <math.h>

static const char too_large[] = "a number in it grows too large";
static const char by_zero[] = "it divides by zero";
static const char needs_numbers[] = "it does arithmetic on text";

static bool is_true(struct value value)
{
    return value.kind == VALUE_TEXT ? *value.text != '\0' : value_number(value) != 0;
}

static const char *compare(enum term_kind operation, struct value a, struct value b, struct value *result)
{
    int order;
    if ((a.kind == VALUE_TEXT) != (b.kind == VALUE_TEXT))
        return "it compares text with a number";
    if (a.kind == VALUE_TEXT)
        order = strcmp(a.text, b.text);
    else if (a.kind == VALUE_INTEGER && b.kind == VALUE_INTEGER)
        order = (a.integer > b.integer) - (a.integer < b.integer);
    else if (isnan(value_number(a)) || isnan(value_number(b)))
        return "something in it is not a number";
    else
        order = (value_number(a) > value_number(b)) - (value_number(a) < value_number(b));
    *result = value_integer(operation == TERM_EQUAL     ? order == 0
                            : operation == TERM_UNEQUAL ? order != 0
                            : operation == TERM_LESS    ? order < 0
                            : operation == TERM_AT_MOST ? order <= 0
                            : operation == TERM_GREATER ? order > 0
                                                        : order >= 0);
    return NULL;
}

static const char *divide(enum term_kind operation, int64_t a, int64_t b, int64_t *result)
{
    if (b == 0)
        return by_zero;
    if (a == INT64_MIN && b == -1)
        return too_large;
    *result = operation == TERM_REMAINDER ? a % b : a / b;
    if (operation == TERM_CEIL_DIV && a % b != 0 && (a < 0) == (b < 0))
        ++*result;
    return NULL;
}

static const char *raise_integer(int64_t base, int64_t exponent, int64_t *result)
{
    for (*result = 1; exponent > 0; exponent >>= 1)
        if (((exponent & 1) && __builtin_mul_overflow(*result, base, result)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
            return too_large;
    return NULL;
}

static const char *on_integers(enum term_kind operation, int64_t a, int64_t b, int64_t *result)
{
    switch (operation) {
    case TERM_ADD:
        return __builtin_add_overflow(a, b, result) ? too_large : NULL;
    case TERM_SUBTRACT:
        return __builtin_sub_overflow(a, b, result) ? too_large : NULL;
    case TERM_MULTIPLY:
        return __builtin_mul_overflow(a, b, result) ? too_large : NULL;
    case TERM_ABS:
        return __builtin_mul_overflow(a, a < 0 ? -1 : 1, result) ? too_large : NULL;
    case TERM_DIVIDE:
    case TERM_REMAINDER:
    case TERM_CEIL_DIV:
        return divide(operation, a, b, result);
    case TERM_POW:
        return raise_integer(a, b, result);
    case TERM_SHIFT_LEFT:
    case TERM_SHIFT_RIGHT:
        if (b < 0 || b > 62)
            return "it shifts by less than 0 or more than 62";
        *result = a >> b;
        return operation == TERM_SHIFT_LEFT && __builtin_mul_overflow(a, (int64_t)1 << b, result) ? too_large
                                                                                                  : NULL;
    case TERM_BIT_OR:
    case TERM_BIT_XOR:
    case TERM_BIT_AND:
        *result = operation == TERM_BIT_OR ? a | b : operation == TERM_BIT_XOR ? a ^ b : a & b;
        return NULL;
    case TERM_MIN:
    case TERM_MAX:
        *result = (a < b) == (operation == TERM_MIN) ? a : b;
        return NULL;
    default: // floor and ceil
        *result = a;
        return NULL;
    }
}

static const char *whole(double real, struct value *result)
{
    if (!(fabs(real) < 0x1p63))
        return too_large;
    *result = value_integer((int64_t)real);
    return NULL;
}

static const char *on_reals(enum term_kind operation, double a, double b, struct value *result)
{
    if (b == 0 && (operation == TERM_DIVIDE || operation == TERM_REMAINDER || operation == TERM_CEIL_DIV))
        return by_zero;
    double real;
    switch (operation) {
    case TERM_CEIL_DIV:
        return whole(ceil(a / b), result);
    case TERM_FLOOR:
        return whole(floor(a), result);
    case TERM_CEIL:
        return whole(ceil(a), result);
    case TERM_ADD:
    case TERM_SUBTRACT:
        real = operation == TERM_ADD ? a + b : a - b;
        break;
    case TERM_MULTIPLY:
        real = a * b;
        break;
    case TERM_DIVIDE:
    case TERM_REMAINDER:
        real = operation == TERM_DIVIDE ? a / b : fmod(a, b);
        break;
    case TERM_MIN:
    case TERM_MAX:
        real = operation == TERM_MIN ? fmin(a, b) : fmax(a, b);
        break;
    case TERM_POW:
        real = pow(a, b);
        break;
    case TERM_ABS:
        real = fabs(a);
        break;
    case TERM_SQRT:
        real = sqrt(a);
        break;
    default:
        return "it takes the bits of a real number";
    }
    *result = value_real(real);
    return isfinite(real) ? NULL : "its value is not a finite number";
}

static bool is_comparison(enum term_kind operation)
{
    return operation == TERM_EQUAL || operation == TERM_UNEQUAL || operation == TERM_LESS ||
           operation == TERM_AT_MOST || operation == TERM_GREATER || operation == TERM_AT_LEAST;
}

static const char *evaluate(const struct term *term, const struct value *slots, struct value *result)
{
    enum term_kind operation = term->operation;
    if (operation == TERM_CONSTANT || operation == TERM_SLOT) {
        *result = operation == TERM_SLOT ? slots[term->slot] : term->constant;
        return NULL;
    }
    struct value a = {0}, b = {0};
    const char *problem = evaluate(term->operands[0], slots, &a);
    if (problem)
        return problem;
    if (operation == TERM_CHOOSE)
        return evaluate(term->operands[is_true(a) ? 1 : 2], slots, result);
    if (operation == TERM_NOT || operation == (is_true(a) ? TERM_OR : TERM_AND)) {
        *result = value_integer(is_true(a) != (operation == TERM_NOT));
        return NULL;
    }
    if (term->operands[1] && (problem = evaluate(term->operands[1], slots, &b)))
        return problem;
    *result = value_integer(is_true(b));
    if (operation == TERM_OR || operation == TERM_AND)
        return NULL;
    if (is_comparison(operation))
        return compare(operation, a, b, result);
    if (a.kind == VALUE_TEXT || b.kind == VALUE_TEXT)
        return needs_numbers;
    if (a.kind == VALUE_REAL || b.kind == VALUE_REAL || operation == TERM_SQRT ||
        (operation == TERM_POW && b.integer < 0))
        return on_reals(operation, value_number(a), value_number(b), result);
    return on_integers(operation, a.integer, b.integer, &result->integer);
}

const char *expression_evaluate(const struct expression *expression, const struct value *slots,
                                struct value *value)
{
    return evaluate(expression->root, slots, value);
}

bool expression_holds(const struct expression *expression, const struct value *slots)
{
    struct value value = {0};
    return !evaluate(expression->root, slots, &value) && is_true(value);
}

static bool is_slot(const struct term *term, unsigned own_slots)
{
    return term->operation == TERM_SLOT && term->slot < own_slots;
}

static bool number_of(const struct term *term, const struct value *slots, double *number)
{
    struct value value = {0};
    bool has_one = !evaluate(term, slots, &value) && value.kind != VALUE_TEXT;
    *number = has_one ? value_number(value) : 0;
    return has_one;
}

bool expression_demand(const struct expression *expression, const struct value *slots, unsigned own_slots,
                       struct demand *demand)
{
    // As it is written, and seen from its right side.
    static const int relations[][2] = {
        [TERM_EQUAL] = {DEMAND_EQUAL, DEMAND_EQUAL},    [TERM_UNEQUAL] = {DEMAND_UNEQUAL, DEMAND_UNEQUAL},
        [TERM_LESS] = {DEMAND_LESS, DEMAND_GREATER},    [TERM_AT_MOST] = {DEMAND_AT_MOST, DEMAND_AT_LEAST},
        [TERM_GREATER] = {DEMAND_GREATER, DEMAND_LESS}, [TERM_AT_LEAST] = {DEMAND_AT_LEAST, DEMAND_AT_MOST}};
    const struct term *term = expression->root;
    for (double truth; term->operation == TERM_AND;)
        term = term->operands[number_of(term->operands[0], slots, &truth) && truth != 0];
    if (!is_comparison(term->operation))
        return false;
    bool mirrored = !is_slot(term->operands[0], own_slots) && is_slot(term->operands[1], own_slots);
    const struct term *own = term->operands[mirrored];
    *demand = (struct demand){own->slot, .relation = relations[term->operation][mirrored]};
    if (!number_of(term->operands[!mirrored], slots, &demand->bound))
        return false;
    if (own->operation != TERM_REMAINDER || term->operation != TERM_EQUAL || demand->bound != 0)
        return is_slot(own, own_slots);
    *demand = (struct demand){own->operands[0]->slot, .relation = DEMAND_MULTIPLE};
    return is_slot(own->operands[0], own_slots) && number_of(own->operands[1], slots, &demand->bound);
}

void value_write(struct value value, struct buffer *out)
{
    if (value.text)
        buffer_add_string(out, value.text);
    else if (value.kind == VALUE_INTEGER)
        buffer_printf(out, "%" PRId64, value.integer);
    else
        buffer_printf(out, value.real == floor(value.real) && fabs(value.real) < 1e15 ? "%.0f" : "%g",
                      value.real);
}
