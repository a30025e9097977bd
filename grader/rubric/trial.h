#ifndef WARPGRADE_RUBRIC_TRIAL_H
#define WARPGRADE_RUBRIC_TRIAL_H

// One run of a program and what must be true of it: a check at one row of its matrix and at one seed. Its
// templates are filled in, so only conditions on the observation are left as expressions.

#include "model/definition.h"
#include "model/limits.h"
#include "model/run_options.h"
#include "rubric/kind.h"
#include "rubric/pattern.h"
#include "rubric/rubric.h"

struct range {
    int64_t least, most; // both included; INT64_MAX has no end
};

#define RANGE_ANY ((struct range){0, INT64_MAX})
#define RANGE_SOME ((struct range){1, INT64_MAX})

static inline bool range_holds(struct range range, uint64_t count)
{
    return count >= (uint64_t)range.least && count <= (uint64_t)range.most;
}

struct statuses {
    const char *text; // "1 or 2"; NULL if none were given
    bool accepts[256];
};

struct conditions {
    const struct expression **items;
    size_t count;
};

struct tolerance {
    bool given;
    double absolute, relative;
};

struct run_spec {
    struct strings arguments;
    struct bytes input;
    struct source_file *files;
    size_t file_count;
    struct definition *defines, *constants;
    size_t define_count, constant_count;
    const char *profile;               // NULL leaves it to the user
    const char *kernel;                // that must be launched; may be NULL
    struct geometry replace;           // its kernel is NULL if there is no grid or block
    const struct source_file *harness; // may be NULL
    struct statuses exit;
    struct run_limits limits;
    struct run_options options;
};

struct trial {
    const char *label; // its row of the matrix, "n = 100"; NULL without one
    struct run_spec run;
    struct needs needs;
    const void *spec;                   // what its kind has read
    const struct check **result_checks; // see needs.right_result; each one's first trial stands for it
    size_t result_check_count;
};

// The rubric with its trials at this seed: itself, if nothing in it depends on one. NULL, with `mistakes`, if
// some expression has no value at this seed.
const struct rubric *rubric_at_seed(struct arena *arena, const struct rubric *rubric, uint32_t seed,
                                    const char **mistakes);

#endif
