#ifndef WARPGRADE_COURSE_MUTANT_H
#define WARPGRADE_COURSE_MUTANT_H

// Students' usual mistakes, planted one at a time in a solution. A rubric that gives a mutant full marks has
// a gap, unless the author has written beside or above the line why the change is no mistake:
//
//     // harmless (one block more): the kernel's guard idles the extra threads

#include "model/submission.h"

#include <stdint.h>

#define MUTANT_MARK "harmless ("

struct mutant {
    const char *label; // "<= for <"
    size_t file;       // in the solution
    uint32_t line;
    struct bytes replaced; // points into that file
    const char *replacement;
    const char *harmless; // the author's reason, or NULL
};

struct mutants {
    struct submission original; // decoded
    struct mutant *items;
    size_t count;
};

// Files named in `spared` get none, and main gets none unless `in_main`.
struct mutants mutants_find(struct arena *arena, const struct submission *solution, struct strings spared,
                            bool in_main);
struct submission mutant_plant(struct arena *arena, const struct mutants *mutants,
                               const struct mutant *mutant);
// The mutant's line as it is in the solution, less its indentation.
struct bytes mutant_original_line(const struct mutants *mutants, const struct mutant *mutant);

#endif
