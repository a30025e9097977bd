#ifndef WARPGRADE_GRADE_RUN_PLAN_H
#define WARPGRADE_GRADE_RUN_PLAN_H

// Which runs a rubric's trials come to. Trials with equal runs share a job, which records what any of them
// reads.

#include "grade/machine.h"
#include "rubric/trial.h"

enum run_target {
    TARGET_CPU,
    TARGET_GPU,
    TARGET_SANITIZER, // a GPU, under compute-sanitizer
    TARGET_COUNT
};

// Made when first asked for.
struct observed_run {
    const struct observation *observation;
    const char *problem; // our failure to make it
    bool blamed;         // its findings that are not the student's have been made harmless
    bool visible;        // a check that is not hidden has read it
};

struct job {
    const struct run_spec *run;
    const char *key; // of all that the program can notice; it names the job in frozen results too
    struct buffer_request *buffers;
    size_t buffer_count;
    struct strings written_paths;
    bool metrics, findings_count; // some check reads metrics; some check's verdict rests on findings
    bool leaks_count;             // and on leaks among them
    bool needs_inside_view;       // some check has it run on the CPU device in any case
    struct statuses statuses;     // that `exit` checks expect
    bool launch_is_wrong;         // a visible `launch` check on it has failed
    struct job *idle;             // see plan_idle_job
    struct observed_run submission[TARGET_COUNT], solution[TARGET_COUNT];
};

struct run_plan {
    struct job **jobs;
    size_t job_count;
    struct job ***job_of; // by check, then by trial
};

// `submission` may be NULL.
struct run_plan plan_jobs(struct arena *arena, const struct rubric *rubric,
                          const struct submission *submission, bool with_hidden);
// The same run with kernels that do nothing.
struct job *plan_idle_job(struct arena *arena, struct job *job);
// Where the trial runs. It may name a GPU that is not there.
enum run_target plan_target(const struct machine *machine, const struct rubric *rubric,
                            const struct trial *trial);

#endif
