#ifndef WARPGRADE_REPORT_PROSE_H
#define WARPGRADE_REPORT_PROSE_H

// The pieces of a report as lines for a terminal. Other formats embed them without colour. Whatever these
// write is printable.

#include "report/report.h"

enum ink {
    INK_PLAIN,
    INK_BOLD,
    INK_FAINT,
    INK_GOOD,
    INK_BAD,
    INK_WARNING,
};

struct prose {
    struct arena *arena;
    struct buffer *out;
    struct report_style style;
    const char *folder; // before each file's name; may be NULL
    const char *file;   // the one whose lines are quoted without its name; may be NULL
    int indent;
};

// Printable, on this terminal.
const char *prose_text(const struct prose *prose, const char *text);
void prose_ink(const struct prose *prose, enum ink ink, const char *printable);
// Each line of the text, indented. NULL writes nothing.
void prose_lines(const struct prose *prose, enum ink ink, const char *text);
void prose_explanation(const struct prose *prose, const struct explanation *explanation);
void prose_diagnostic(const struct prose *prose, const struct diagnostic *diagnostic);
void prose_finding(const struct prose *prose, const struct finding *finding);
void prose_quote(const struct prose *prose, struct place place, uint32_t column, const char *label);
// lanes.c
void prose_lane_picture(const struct prose *prose, const struct explanation *explanation);
// metrics.c
void prose_metrics(const struct prose *prose, const struct kernel_metrics *metrics);

// The student's own path, not yet printable.
const char *prose_path(struct arena *arena, const char *folder, const char *file);
// The notebook, for a file that one of its cells writes, and otherwise `file` itself.
const char *prose_real_file(struct arena *arena, const char *file);
// "7", "2.5"
const char *prose_points(struct arena *arena, double points);
// "7 / 10", "partly graded", "not graded"
const char *prose_score(struct arena *arena, const struct result *result);
// "Could not grade: ...", for a result with a reason. Not yet printable.
const char *prose_reason(struct arena *arena, const struct result *result);
// Whether the check has something to say that is not said elsewhere in the report.
bool prose_explains(const struct result *result, const struct check_result *check);
// "2/5", "skipped", "not graded", "graded later"
const char *prose_check_score(struct arena *arena, const struct check_result *check);
// "CPU device, as an L40S"
const char *prose_device(struct arena *arena, const struct result *result);
// What it takes to repeat the grade: the device, the seed, the hashes and the version. Not yet printable.
const char *prose_provenance(struct arena *arena, const struct result *result);

// For other formats, without colour: what a check has to say, and all that a result says
// outside its checks. Either may be "".
const char *prose_of_check(struct arena *arena, const struct result *result,
                           const struct check_result *check);
const char *prose_of_remarks(struct arena *arena, const struct result *result);
// Whether a check already explains it.
bool prose_is_shown(const struct result *result, const struct finding *finding);

#endif
