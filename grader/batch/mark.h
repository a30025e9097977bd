#ifndef WARPGRADE_BATCH_MARK_H
#define WARPGRADE_BATCH_MARK_H

// The grade of record: a result, or the lack of one, after the marks by hand and any late penalty.

#include "batch/class_plan.h"

enum mark_status {
    MARK_PASSED,
    MARK_FAILED,
    MARK_UNGRADED,
    MARK_MISSING,
    MARK_EXCUSED,
    MARK_STATUS_COUNT
};

struct mark {
    enum mark_status status;
    double score;         // means nothing if ungraded or excused
    struct strings notes; // for the student too
    bool awaits_marks;    // ungraded only for want of a person's mark
    bool is_by_hand;      // the instructor gave or changed the score
    bool flagged;         // for the instructor to look at
    const char *summary;  // for a platform's comment; set by publish_batch
};

// `result` is NULL unless the entry has a record. `marked` gets a copy of it with the marks for single
// checks.
struct mark mark_make(struct arena *arena, const struct class_plan *plan, size_t student, size_t exercise,
                      const struct result *result, struct result *marked);
// Of each student's attempts, leaves only the one with the best score after its penalty.
void mark_choose_attempts(struct arena *arena, const struct store *store, struct class_plan *plan);

// There is work behind it, and a number.
static inline bool mark_is_scored(const struct mark *mark)
{
    return mark->status == MARK_PASSED || mark->status == MARK_FAILED;
}

static inline bool mark_has_number(const struct mark *mark)
{
    return mark_is_scored(mark) || mark->status == MARK_MISSING;
}

const char *mark_status_name(enum mark_status status);

// A class's marks are by student, and then by exercise.
static inline const struct mark *mark_of(const struct class_plan *plan, const struct mark *marks,
                                         size_t student, size_t exercise)
{
    return &marks[student * plan->exercise_count + exercise];
}

#endif
