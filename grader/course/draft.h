#ifndef WARPGRADE_COURSE_DRAFT_H
#define WARPGRADE_COURSE_DRAFT_H

// A first rubric for a solution: what its sample runs agree on.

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
    bool on_device;
    bool takes_inputs; // the secret ones
    bool one_case;     // it is made on the largest alone
    int draws;         // of those inputs, if more than one
    bool dropped;
};

struct draft {
    const char *preamble; // the rubric up to its checks
    // YAML that checks share: the rows of the cases, the largest of them, and the secret inputs. Each may be
    // NULL.
    const char *rows, *largest_row, *inputs;
    struct drafted_check *checks;
    size_t check_count;
    struct strings notes; // for the author
};

// The files of the cases, and those that are provided, are expected in rubrics/NAME/.
struct draft draft_from_sample(struct arena *arena, const char *name, const struct sample *sample);

// draft_text.c: the parts of a draft that say how the program is built and run.
struct draft draft_begin(struct arena *arena, const char *name, const struct sample *sample);
// Leaves out the checks that have been dropped.
struct bytes draft_text(struct arena *arena, const struct draft *draft);

#endif
