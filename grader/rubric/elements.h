#ifndef WARPGRADE_RUBRIC_ELEMENTS_H
#define WARPGRADE_RUBRIC_ELEMENTS_H

// A kernel's arrays: which argument, of what type, and a run's secret `inputs`.

#include "rubric/reader.h"

// Bytes, if it is left out.
struct element_type read_element_type(struct reader *reader, const struct node *node);
// A position, or the name of a parameter in the solution.
uint32_t read_argument(struct reader *reader, const struct node *node, const char *kernel);
void read_inputs(struct reader *reader, const struct node *node, struct run_options *options);

static inline bool element_is_real(struct element_type type)
{
    return type.number_class == NUMBER_FLOAT || type.number_class == NUMBER_BFLOAT;
}

struct element_number {
    double real;
    uint64_t bits; // an integer's, sign-extended: a double cannot tell all of them apart
};

// `index` counts numbers, not vectors of them.
struct element_number element_at(struct element_type type, const char *data, size_t index);

// The largest finite number of a real type, and the bits of its significand.
double element_largest(struct element_type type);
int element_precision(struct element_type type);

#endif
