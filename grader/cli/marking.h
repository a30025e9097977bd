#ifndef WARPGRADE_CLI_MARKING_H
#define WARPGRADE_CLI_MARKING_H

// What `batch` and `merge` share: the instructor's adjustments and gradebook.

#include "batch/gradebook.h"
#include "cli/command.h"

// clang-format off
#define MARKING_FLAGS \
    {"--adjust", "FILE", "your own marks: a CSV file of student, exercise, points and reason, and perhaps check", 0}, \
    {"--gradebook", "FILE", "fill in a copy of your platform's gradebook", 0}, \
    {"--column", "HEADING[=NAME+NAME]", "the gradebook's column for these exercises' sum; may be repeated", 0}, \
    {"--scale", NULL, "convert the scores to what the gradebook's column is out of", 0}, \
    {"--encoding", "NAME", "of file names and tables that are not UTF-8, such as GBK (default: detect)", 0}
// clang-format on

// Checks what can be checked before any work: that --out is given, and that the files are there.
bool marking_check_flags(const struct invocation *invocation, struct error *error);
// Saves the plan and its adjustments. Leaves `gradebook` NULL without --gradebook.
bool marking_apply(const struct invocation *invocation, const struct store *store, struct class_plan *plan,
                   struct gradebook **gradebook, struct error *error);

#endif
