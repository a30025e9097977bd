#ifndef WARPGRADE_RUBRIC_TERM_H
#define WARPGRADE_RUBRIC_TERM_H

// The tree of an expression, between its parser and its evaluator.

#include "rubric/expression.h"

enum term_kind {
    TERM_CONSTANT,
    TERM_SLOT,
    TERM_CHOOSE,
    TERM_OR,
    TERM_AND,
    TERM_NOT,
    TERM_EQUAL,
    TERM_UNEQUAL,
    TERM_LESS,
    TERM_AT_MOST,
    TERM_GREATER,
    TERM_AT_LEAST,
    TERM_BIT_OR,
    TERM_BIT_XOR,
    TERM_BIT_AND,
    TERM_SHIFT_LEFT,
    TERM_SHIFT_RIGHT,
    TERM_ADD,
    TERM_SUBTRACT,
    TERM_MULTIPLY,
    TERM_DIVIDE,
    TERM_REMAINDER,
    TERM_MIN,
    TERM_MAX,
    TERM_CEIL_DIV,
    TERM_POW,
    TERM_ABS,
    TERM_FLOOR,
    TERM_CEIL,
    TERM_SQRT,
};

struct term {
    enum term_kind operation;
    struct value constant;
    unsigned slot;
    const struct term *operands[3];
    size_t size; // how many terms evaluating it may visit
};

#endif
