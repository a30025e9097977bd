#ifndef WARPGRADE_GRADE_OBSERVER_H
#define WARPGRADE_GRADE_OBSERVER_H

// Jobs to observations, for one grade: from the cache if they are there, and else by compiling and running,
// each at most once.

#include "grade/run_plan.h"

// Unless the rubric sets one, the limit on a submission's warp instructions is the larger of this floor and
// this multiple of the solution's count. The solution is run for it only once the floor has been met.
#define OBSERVER_INSTRUCTION_FLOOR 50000000
#define OBSERVER_INSTRUCTION_MULTIPLE 32
// Kernels that keep finishing blocks go on, to the larger of this cap and this multiple of their limit.
#define OBSERVER_INSTRUCTION_CAP UINT64_C(2000000000)
#define OBSERVER_CAP_MULTIPLE 4

struct observer {
    struct arena *arena; // holds the observations
    const struct machine *machine;
    const struct rubric *rubric;
    const struct submission *submission;
    const char *profile; // for runs that name none
    struct compiled *programs;
    size_t program_count;
};

struct observed_run *observe_submission(struct observer *observer, struct job *job, enum run_target target);
// Has a problem, too, if the solution did not run to its end.
struct observed_run *observe_solution(struct observer *observer, struct job *job, enum run_target target);
// The submission's run on the CPU device, if that can explain its failure on `target`; else NULL.
const struct observation *observe_inside(struct observer *observer, struct job *job, enum run_target target);
// The submission's run on the CPU device, made anew with findings and metrics. `trace` may be NULL.
bool observe_traced(struct observer *observer, const struct job *job, struct trace_request *trace,
                    struct observation *seen, const struct program **program, struct error *error);
// Compiles the submission or the solution to be timed, and fills in all of its run but the GPU. NULL, or our
// failure.
const char *observer_prepare_timed(struct observer *observer, const struct job *job, bool of_solution,
                                   struct run_request *request);
// NULL if it ran to its end.
const char *observer_fault_of_solution(struct arena *arena, const struct observation *seen);
// The time limit of the submission's run.
double observer_seconds(const struct observer *observer, const struct job *job);

#endif
