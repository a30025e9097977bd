#ifndef WARPGRADE_COURSE_DRAFT_H
#define WARPGRADE_COURSE_DRAFT_H

// A first rubric for a solution: what both of its sample runs agree on.

#include "course/sample.h"

// What a pass shows of the answer, from least to most. A check that the host could pass alone needs the check
// before it that shows most.
enum confirms {
    CONFIRMS_NO_WORK,
    CONFIRMS_LAUNCH,
    CONFIRMS_HOST_RESULT,
    CONFIRMS_KERNEL_RESULT,
};

struct drafted_check {
    const char *name;
    int points;
    const char *comment; // for the author; may be NULL
    const char *body;    // YAML, from its kind's key on
    enum confirms confirms;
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
