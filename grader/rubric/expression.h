#ifndef WARPGRADE_RUBRIC_EXPRESSION_H
#define WARPGRADE_RUBRIC_EXPRESSION_H

// Arithmetic and logic over named values. A name is resolved when the expression is parsed: to a constant, or
// to a slot that the caller fills for each evaluation.

#include "base/buffer.h"

#include <stdint.h>

enum value_kind {
    VALUE_INTEGER, // also true and false
    VALUE_REAL,
    VALUE_TEXT,
};

struct value {
    enum value_kind kind;
    union {
        int64_t integer;
        double real;
    };
    const char *text; // a number may have it too, as its author spelled it
};

static inline struct value value_integer(int64_t integer)
{
    return (struct value){.kind = VALUE_INTEGER, .integer = integer};
}

static inline struct value value_real(double real)
{
    return (struct value){.kind = VALUE_REAL, .real = real};
}

static inline double value_number(struct value value)
{
    return value.kind == VALUE_REAL ? value.real : (double)value.integer;
}

// A number if all of `text` is one, and otherwise that text.
struct value value_of_text(const char *text);
void value_write(struct value value, struct buffer *out);

// A chain from the innermost variable outwards. The first of a name wins.
struct variable {
    const char *name;
    struct value value;
    bool in_slot;
    unsigned slot;
    bool used; // some expression has named it
    struct variable *outer;
};

struct variable *variable_constant(struct arena *arena, struct variable *outer, const char *name,
                                   struct value value);
struct variable *variable_slot(struct arena *arena, struct variable *outer, const char *name, unsigned slot);
bool variable_name_is_valid(const char *name);

enum {
    EXPRESSION_MOST_TERMS = 256,
    EXPRESSION_MOST_DEPTH = 32,
};

struct expression {
    const char *text;
    const struct term *root;
    size_t term_count;
    const struct variable **variables; // those that it names, each once
    size_t variable_count;
};

struct expression_problem {
    const char *message;
    size_t offset;
    bool unknown_name;
};

// With `used`, it stops where the expression does and says how far that was; otherwise it takes all of
// `text`.
const struct expression *expression_parse(struct arena *arena, const char *text, struct variable *scope,
                                          size_t *used, struct expression_problem *problem);
// NULL, or why there is no value: "it divides by zero".
const char *expression_evaluate(const struct expression *expression, const struct value *slots,
                                struct value *value);
// False, too, if it has no value.
bool expression_holds(const struct expression *expression, const struct value *slots);

// What a condition asks of one slot: "at most 512".
struct demand {
    unsigned slot;
    enum {
        DEMAND_EQUAL,
        DEMAND_UNEQUAL,
        DEMAND_LESS,
        DEMAND_AT_MOST,
        DEMAND_GREATER,
        DEMAND_AT_LEAST,
        DEMAND_MULTIPLE
    } relation;
    double bound;
};

// For a condition that does not hold: the part that is broken, as a demand on one of the slots below
// `own_slots`. False if it has no such form.
bool expression_demand(const struct expression *expression, const struct value *slots, unsigned own_slots,
                       struct demand *demand);

#endif
