#ifndef WARPGRADE_COURSE_MUTANT_H
#define WARPGRADE_COURSE_MUTANT_H

// Students' usual mistakes, planted one at a time in a solution. A rubric that gives a mutant full marks has
// a gap, unless the author has written beside or above the line why the change is no mistake:
//
//     // harmless (one block more): the kernel's guard idles the extra threads

#include "model/run_options.h"
#include "model/submission.h"

#include <stdint.h>

#define MUTANT_MARK "harmless ("

struct mutant {
    const char *label; // "<= for <"
    size_t file;       // in the solution
    uint32_t line;
    struct bytes replaced;    // points into that file
    const char *replacement;  // NULL leaves the source as it is
    enum kernel_mode kernels; // what the device does with its launches
    // Another text for the whole file, which passes only if the launches are too small for the mutant to be
    // wrong.
    const char *probe;
    const char *remedy;   // for the author; may be NULL, as may the next
    const char *group;    // a second label that a mark may name
    bool is_advice;       // it changes what the starter gives, so its survival is only worth a note
    const char *harmless; // the author's reason, or NULL
};

struct mutants {
    struct submission original; // decoded
    struct mutant *items;
    size_t count;
};

// An empty list. The solution's files that `spared` names are left out of it.
struct mutants mutants_of_solution(struct arena *arena, const struct submission *solution,
                                   struct strings spared);
// Main gets none unless `in_main`.
void mutants_add_mistakes(struct arena *arena, bool in_main, struct mutants *mutants);
// Call it once all have been added.
void mutants_read_marks(struct arena *arena, struct mutants *mutants);
struct submission mutant_plant(struct arena *arena, const struct mutants *mutants,
                               const struct mutant *mutant);
// The mutant's line as it is in the solution, less its indentation.
struct bytes mutant_original_line(const struct mutants *mutants, const struct mutant *mutant);

#endif
