#ifndef WARPGRADE_COURSE_VERIFY_H
#define WARPGRADE_COURSE_VERIFY_H

// Tests exercises: the solution gets full marks with room under its limits, the starter compiles and fails,
// and so do idle kernels, zeros and, if asked, the solution's other mutants.

#include "course/course.h"
#include "course/mutant.h"
#include "grade/machine.h"
#include "model/result.h"

enum mutant_status {
    MUTANT_CAUGHT,
    MUTANT_SURVIVED,
    MUTANT_HARMLESS,
    MUTANT_NOT_COMPILED,
    MUTANT_UNGRADED,
    MUTANT_NOT_APPLICABLE, // a lazy one, where the launches are too small for parallel work
    MUTANT_STATUS_COUNT
};

struct verification {
    const struct exercise *exercise;
    enum exit_status status;
    struct strings problems, notes;  // printable; each may have several lines
    struct result solution, starter; // with no checks if it was not graded
    struct mutants mutants;          // none unless the solution passed
    enum mutant_status *mutant_statuses;
    size_t mutant_counts[MUTANT_STATUS_COUNT];
};

struct verify_request {
    const struct machine *machine;
    const struct course *course;
    bool mutants;
    int workers; // 0 is one for each core
    void *context;
    // Called for each exercise in order, as soon as it and those before it are done.
    void (*report)(void *context, struct arena *arena, const struct verification *verification);
};

bool verify_course(struct arena *arena, const struct verify_request *request, struct error *error);
// Grades a run of the solution of its own, since the one that it is compared with would always agree.
void verify_solution(struct arena *arena, const struct machine *machine, const struct rubric *rubric,
                     struct result *result);

// A line for the exercise, its name padded to `name_width`, and its problems and notes below that.
const char *verification_text(struct arena *arena, const struct verification *verification, int name_width);
json_t *verification_json(const struct verification *verification);

#endif
