#ifndef WARPGRADE_COURSE_CASES_H
#define WARPGRADE_COURSE_CASES_H

// The ways in which `new` is to run a solution. Each becomes a row of the drafted checks.

#include "course/assignment.h"

#define CASES_MOST 64

struct case_file {
    struct source_file file; // as the program finds it
    const char *stored;      // its path in rubrics/NAME/
};

struct run_case {
    const char *label; // for messages to the author
    struct strings arguments;
    struct case_file input; // stdin; it has no name if there is none
    struct case_file *files;
    size_t file_count;
};

struct run_cases {
    struct run_case *items; // at least one
    size_t count;
};

// As the user gave them.
struct case_flags {
    struct strings arguments; // after "--"; they stand before each case's own
    struct strings cases;     // each a command line's words, perhaps with "< FILE"
    const char *datasets;     // a folder, of which each entry is a case; it takes the place of {dataset}
    const char *input;
    struct strings files;
};

// A case also gets the files that its arguments name, and the assignment's that its sources name.
bool cases_read(struct arena *arena, const struct case_flags *flags, const struct assignment *assignment,
                struct run_cases *cases, struct error *error);
// Splits at blanks, but not between quotes or after a backslash. It expands nothing. False if a quote is left
// open.
bool cases_split_words(struct arena *arena, const char *line, struct strings *words);

#endif
