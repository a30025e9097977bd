#ifndef WARPGRADE_COURSE_REPOSITORY_H
#define WARPGRADE_COURSE_REPOSITORY_H

// A repository for students: the handout, the grader's source, and a platform's workflow that runs it.

#include "grade/machine.h"

struct workflow {
    const char *name; // in the repository
    const char *template;
};

// Writes the exercises in `names`, or all if it is empty, and lists them in `written`. It overwrites nothing.
bool repository_write(struct arena *arena, const struct machine *machine, struct workflow workflow,
                      struct strings names, const char *folder, struct strings *written, struct error *error);

#endif
