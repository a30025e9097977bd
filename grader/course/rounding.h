#ifndef WARPGRADE_COURSE_ROUNDING_H
#define WARPGRADE_COURSE_ROUNDING_H

// How far a right answer's real numbers may lie from the solution's. The solution is run again with its
// arithmetic rounding up, and again with it rounding down. What that leaves unchanged is exact, and what it
// changes shows how much the order of operations can matter, also where terms cancel.

#include "compile/program.h"
#include "rubric/trial.h"

enum rounding_way {
    ROUNDING_UP,
    ROUNDING_DOWN,
    ROUNDING_COUNT
};

struct program rounding_apply(struct arena *arena, const struct program *program, enum rounding_way rounding);
// Whether it has instructions that are inexact however they round, such as a fast sine or half precision.
bool rounding_misses_some(const struct program *program);

// The solution's values, each with the most that another rounding or order moved it. Start from zeros.
struct value_spread {
    struct moved_value *items;
    size_t count;
};

void spread_add(struct arena *arena, struct value_spread *spread, double value, double moved);
bool spread_is_exact(const struct value_spread *spread);

// What is known of how the values were computed.
struct arithmetic {
    int precision;       // bits in the type's significand
    bool is_measured;    // both roundings ran, and nothing else in the kernels is inexact
    bool has_functions;  // such as exp and sin, of which CUDA has faster and rougher versions
    bool is_random;      // the inputs are, so that errors mostly cancel
    double terms, depth; // operations for each value, and the most that one thread does; at least 1
};

struct tolerance spread_tolerance(struct value_spread *spread, const struct arithmetic *arithmetic);
// The smallest that is at least both.
struct tolerance tolerance_join(struct tolerance a, struct tolerance b);

#endif
