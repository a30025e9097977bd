#ifndef WARPGRADE_BATCH_MARK_H
#define WARPGRADE_BATCH_MARK_H

// The grade of record: a result, or the lack of one, after the instructor's adjustment.

#include "batch/class_plan.h"

enum mark_status {
    MARK_PASSED,
    MARK_FAILED,
    MARK_UNGRADED,
    MARK_MISSING,
    MARK_STATUS_COUNT
};

struct mark {
    enum mark_status status;
    double score;         // means nothing if ungraded
    struct strings notes; // for the student too
    bool is_partial;      // failed, with checks that we could not grade
    bool flagged;         // for the instructor to look at
};

// `result` is NULL unless the entry has a record.
struct mark mark_make(struct arena *arena, const struct plan_exercise *exercise,
                      const struct plan_entry *entry, const struct result *result);
const char *mark_status_name(enum mark_status status);

// A class's marks are by student, and then by exercise.
static inline const struct mark *mark_of(const struct class_plan *plan, const struct mark *marks,
                                         size_t student, size_t exercise)
{
    return &marks[student * plan->exercise_count + exercise];
}

#endif
