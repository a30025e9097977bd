#ifndef WARPGRADE_COURSE_VERIFY_H
#define WARPGRADE_COURSE_VERIFY_H

// Tests exercises: the solution gets full marks with room under its limits, the starter compiles and fails,
// and, if asked, the solution's mutants fail too.

#include "course/course.h"
#include "course/mutant.h"
#include "grade/machine.h"
#include "model/result.h"

#define MUTANT_STATUSES(X)          \
    X(CAUGHT, "caught")             \
    X(SURVIVED, "survived")         \
    X(HARMLESS, "harmless")         \
    X(NOT_COMPILED, "not-compiled") \
    X(UNGRADED, "ungraded")

enum mutant_status {
#define X(constant, name) MUTANT_##constant,
    MUTANT_STATUSES(X)
#undef X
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
const char *mutant_status_name(enum mutant_status status);

#endif
