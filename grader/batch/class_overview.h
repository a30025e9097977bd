#ifndef WARPGRADE_BATCH_CLASS_OVERVIEW_H
#define WARPGRADE_BATCH_CLASS_OVERVIEW_H

// The part of the class's page that sums up one exercise.

#include "batch/mark.h"
#include "report/html_parts.h"

struct overview;

struct overview *overview_new(struct arena *arena, const struct class_plan *plan, size_t exercise);
// Keeps `job`, but nothing of the result or the submission.
void overview_count(struct overview *overview, const struct plan_job *job, const struct result *result,
                    const struct submission *submission);
void overview_write(const struct html *html, struct overview *overview, const struct mark *marks);
// Which of the histogram's bars holds this score.
size_t overview_bin(double score, double max_score);

// A submission's number on the page.
static inline size_t row_number(const struct class_plan *plan, size_t student, size_t exercise)
{
    return student * plan->exercise_count + exercise;
}

static inline void add_row_link(const struct html *html, const struct class_plan *plan, size_t student,
                                size_t exercise)
{
    html_add(html, "<a href=#%zu>%s</a>", row_number(plan, student, exercise), plan->people[student].name);
}

#endif
