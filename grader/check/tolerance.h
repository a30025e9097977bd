#ifndef WARPGRADE_CHECK_TOLERANCE_H
#define WARPGRADE_CHECK_TOLERANCE_H

#include "rubric/trial.h"

#include <float.h>
#include <math.h>

static inline bool tolerance_allows_error(struct tolerance tolerance)
{
    return tolerance.absolute > 0 || tolerance.relative > 0;
}

// How far a number may be from a finite `expected`. The last term lets 1.1 be within 0.1 of 1.0.
static inline double tolerance_around(struct tolerance tolerance, double expected)
{
    double allowed = tolerance.absolute + tolerance.relative * fabs(expected);
    return allowed > 0 ? allowed + 2 * DBL_EPSILON * (allowed + fabs(expected)) : 0;
}

// NaN matches only NaN, and an infinity only itself.
static inline bool tolerance_accepts(struct tolerance tolerance, double expected, double actual)
{
    if (!isfinite(expected) || !isfinite(actual))
        return expected == actual || (isnan(expected) && isnan(actual));
    return fabs(actual - expected) <= tolerance_around(tolerance, expected);
}

// For sorting, with NaN last.
static inline int compare_reals(double a, double b)
{
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

#endif
