#ifndef WARPGRADE_BATCH_SLURM_H
#define WARPGRADE_BATCH_SLURM_H

// Making the records that a plan lacks, as a job array. The tasks need only the output folder and the course.

#include "batch/class_plan.h"

struct slurm_request {
    const struct store *store;
    const struct class_plan *plan;
    size_t task_count;             // 0 to choose
    struct strings task_command;   // what each task runs, before "--task I/N"
    struct strings sbatch_options; // the user's
};

// Returns when every record is there. Takes over the job of a run that was killed.
bool slurm_run(const struct slurm_request *request, struct error *error);
// One task's part of the jobs.
struct plan_jobs slurm_share(struct arena *arena, struct plan_jobs jobs, struct shard task);

#endif
