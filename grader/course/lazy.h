#ifndef WARPGRADE_COURSE_LAZY_H
#define WARPGRADE_COURSE_LAZY_H

// Mutants that avoid the exercise, where those of mutant.h get it wrong.

#include "course/mutant.h"

// One mark with this label stands for all the mutants that do the work without parallelism.
#define LAZY_SERIAL_LABEL "serial work"

struct lazy_setting {
    const struct submission *starter; // a kernel that it already has is not the student's work
    bool in_main;                     // main is run as the student wrote it
    bool sees_inside;                 // some check looks at how the kernels work, or at their source
    bool has_cpu_device;              // the rubric does not insist on a GPU
};

// Adds the two that need no compile: kernels that do nothing, and kernels that leave zeros.
void lazy_add_empty(struct arena *arena, const struct lazy_setting *setting, struct mutants *mutants);
// Adds those that get the right results, but from one thread, one block, every thread, or the host.
void lazy_add_serial(struct arena *arena, const struct lazy_setting *setting, struct mutants *mutants);

#endif
