#ifndef WARPGRADE_COURSE_NEW_EXERCISE_H
#define WARPGRADE_COURSE_NEW_EXERCISE_H

// A whole exercise from a working solution: its copy, a starter, and a rubric that it has been seen to pass.

#include "course/bundle.h"
#include "course/sample.h"

struct new_exercise {
    struct bundle files; // as they were written, from the course's folder
    struct bytes rubric;
    struct strings notes;
};

// Writes into the machine's course, and overwrites nothing. After a failure nothing has been written.
bool new_exercise_make(struct arena *arena, const struct machine *machine, const char *name,
                       const struct assignment *assignment, struct run_cases cases, struct new_exercise *made,
                       struct error *error);
bool new_exercise_check_name(struct arena *arena, const char *course, const char *name, struct error *error);

#endif
