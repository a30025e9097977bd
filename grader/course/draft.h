#ifndef WARPGRADE_COURSE_DRAFT_H
#define WARPGRADE_COURSE_DRAFT_H

// A first rubric for a solution: what both of its sample runs agree on.

#include "course/sample.h"

// What passing a check shows. One that the host could fake needs the strongest check before it.
enum proof_strength {
    STRENGTH_NONE,
    STRENGTH_LAUNCH,
    STRENGTH_HOST_RESULT,
    STRENGTH_KERNEL_RESULT,
};

struct drafted_check {
    const char *name;
    int points;
    const char *comment; // for the author; may be NULL
    const char *body;    // YAML, from its kind's key on
    enum proof_strength strength;
    bool dropped;
};

struct draft {
    const char *preamble; // the rubric up to its checks
    struct drafted_check *checks;
    size_t check_count;
    struct strings notes; // for the author
};

// The files of the sample's inputs are expected in rubrics/NAME/.
struct draft draft_from_sample(struct arena *arena, const char *name, const struct sample *sample);
// Leaves out the checks that have been dropped.
struct bytes draft_text(struct arena *arena, const struct draft *draft);

#endif
