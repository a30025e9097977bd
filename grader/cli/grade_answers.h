#ifndef WARPGRADE_CLI_GRADE_ANSWERS_H
#define WARPGRADE_CLI_GRADE_ANSWERS_H

// What `check` and `ci` share: grading a few answers, and writing the reports that the flags ask for.

#include "cli/command.h"
#include "report/report.h"
#include "rubric/rubric.h"

// clang-format off
#define GRADING_FLAGS \
    {"--format", REPORT_FORMAT_NAMES, "what to print (default text)", 0}, \
    {"--report", "FORMAT=FILE", "also write a report to a file; may be repeated", 0}, \
    {"--jobs", "N", "how many compiles may run at once (default: one for each core)", 'j'}
// clang-format on

struct answer {
    const struct rubric *rubric;
    struct submission submission;
};

struct answers {
    struct answer *items;
    size_t count;
};

// Call it before any work, so that a slip in a flag costs no wait.
bool grading_check_flags(const struct invocation *invocation, struct error *error);
// Prints a bad rubric's mistakes, and gives false for one.
bool grading_accept_rubric(const struct rubric *rubric, const char *mistakes, struct error *error);
bool grading_open_machine(const struct invocation *invocation, struct machine *machine, struct error *error);
// With a NULL machine, each is ungraded for that reason.
struct result *grading_grade(struct arena *arena, const struct machine *machine, const char *why_no_machine,
                             struct answers answers);
// Writes every report, and gives the command's exit status.
enum exit_status grading_report(struct arena *arena, const struct invocation *invocation,
                                struct report report, struct error *error);

#endif
