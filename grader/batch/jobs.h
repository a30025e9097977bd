#ifndef WARPGRADE_BATCH_JOBS_H
#define WARPGRADE_BATCH_JOBS_H

// Making the records that a plan lacks, on this machine.

#include "batch/class_plan.h"

// Those of `jobs` with no record. A record that is ungraded, or from another toolkit than `toolkit` (a
// version, or NULL for any), is removed and counts as none.
struct plan_jobs jobs_pending(struct arena *arena, const struct store *store, struct plan_jobs jobs,
                              const char *toolkit);
// The rows of grades.csv that these jobs fill.
size_t jobs_row_count(struct plan_jobs jobs);

struct local_grading {
    const struct store *store;
    const struct class_plan *plan;
    const struct machine *machine;
    int workers;
    bool writes_feedback; // as each result comes
    size_t rows_done_before;
};

bool jobs_run(const struct local_grading *grading, struct plan_jobs pending, struct error *error);

#endif
