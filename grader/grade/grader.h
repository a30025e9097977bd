#ifndef WARPGRADE_GRADE_GRADER_H
#define WARPGRADE_GRADE_GRADER_H

// One grade in the making, as the files of grade/ share it.

#include "check/judge.h"
#include "grade/observer.h"

struct grader {
    struct arena *arena; // the result's
    struct result *result;
    struct observer observer;
    struct run_plan plan;
    bool *decided;
    bool any_failed, used_cpu, used_gpu;
};

// One trial of a check, and where it runs.
struct row {
    const struct check *check;
    const struct trial *trial;
    struct job *job;
    enum run_target target;
    struct judgement judgement;
};

static inline double row_credit(const struct row *row)
{
    return row->judgement.verdict == VERDICT_PASSED ? 1 : row->judgement.credit;
}

// What a machine's inspect_failure is given. It may add to the judgement.
struct failed_run {
    struct observer *observer;
    struct job *job;
    const struct check *check;
    const struct trial *trial;
    struct judgement *judgement;
};

// rows.c: judges the check's rows, and enters their sum in the result.
void grader_judge_check(struct grader *grader, size_t index);

// row.c: chooses the row's target, and judges it.
struct judgement grader_judge_row(struct grader *grader, struct arena *arena, struct row *row);
// All but its observations.
struct evidence grader_evidence(const struct grader *grader, struct arena *arena, const struct row *row);
struct judgement grader_our_failure(struct arena *arena, const char *problem);
struct judgement grader_shortage(struct arena *arena, const char *shortage);

// timed_row.c: the same, for a trial that is timed on a GPU.
struct judgement grader_judge_timed(struct grader *grader, struct arena *arena, const struct row *row);

// idle.c: whether the results of the rows that earn points came from the kernels.
struct judgement grader_require_device(struct grader *grader, struct arena *arena, const struct row *rows,
                                       size_t count);
// An idle run whose buffers can be read, or NULL.
const struct observation *idle_observation(struct arena *arena, const struct observed_run *idle);
// Puts first, if it is so, that a row failed because the program has other data than the solution.
void grader_blame_inputs(struct grader *grader, struct arena *arena, const struct row *row,
                         struct judgement *judgement);

// blame.c: the submission's run, with the findings that are not the student's made harmless.
struct observed_run *grader_observe(struct grader *grader, struct job *job, enum run_target target);
bool place_is_harness(const struct observer *observer, struct place place);

#endif
