// One row of a check: its runs, on the right device, and their judgement.

#include "base/text.h"
#include "check/judgement.h"
#include "grade/grader.h"

#include <ctype.h>

struct judgement grader_our_failure(struct arena *arena, const char *problem)
{
    return judgement_ungraded(arena, "%c%s%s", toupper((unsigned char)*problem), problem + (*problem != '\0'),
                              ends_with(problem, ".") ? "" : ".");
}

struct judgement grader_shortage(struct arena *arena, const char *shortage)
{
    return judgement_ungraded(arena, "This machine could not give the run what it is promised: %s.",
                              shortage);
}

static void note_shares(struct grader *grader, const struct job *job, const struct observation *seen)
{
    struct result *result = grader->result;
    double time = seen->seconds / observer_seconds(&grader->observer, job);
    double work = job->run->limits.instructions
                      ? (double)seen->instructions / (double)job->run->limits.instructions
                      : 0;
    result->time_share = time > result->time_share ? time : result->time_share;
    result->instruction_share = work > result->instruction_share ? work : result->instruction_share;
}

// A bad harness, flag, constant or build command stops every answer from compiling, which is no fault of this
// one.
static const char *fault_of_build(struct observer *observer, struct job *job, enum run_target target)
{
    const struct rubric *rubric = observer->rubric;
    const struct run_spec *run = job->run;
    bool is_altered = run->harness || run->constant_count || run->define_count || rubric->flags.count ||
                      rubric->libraries.count || rubric->provided_count || rubric->project.command;
    if (!is_altered || !rubric->solution_path || observer->submission->refusal)
        return NULL;
    const struct observed_run *solution = observe_solution(observer, job, target);
    return solution->observation && solution->observation->outcome == OUTCOME_COMPILE_ERROR
               ? solution->problem
               : NULL;
}

static struct judgement judge_observed(struct grader *grader, struct arena *arena, struct evidence *evidence,
                                       struct job *job, enum run_target target)
{
    const char *fault = evidence->seen->outcome == OUTCOME_COMPILE_ERROR
                            ? fault_of_build(&grader->observer, job, target)
                            : NULL;
    if (fault)
        return grader_our_failure(arena, fault);
    struct judgement judgement = judge_run(arena, evidence);
    if (judgement.verdict != VERDICT_PASSED)
        return judgement;
    if (evidence->trial->needs.solution) {
        const struct observed_run *solution = observe_solution(&grader->observer, job, target);
        if (solution->problem)
            return grader_our_failure(arena, solution->problem);
        evidence->solution = solution->observation;
        if (!status_is_expected(evidence, evidence->solution->exit_code))
            return judgement_ungraded(
                arena, "The instructor's solution exits with status %d, which the rubric does not expect.",
                evidence->solution->exit_code);
    }
    return judge_trial(arena, evidence);
}

static struct judgement judge_at(struct grader *grader, struct arena *arena, const struct check *check,
                                 struct evidence evidence, struct job *job, enum run_target target)
{
    struct observed_run *own = grader_observe(grader, job, target);
    if (own->problem)
        return grader_our_failure(arena, own->problem);
    own->visible |= !check->hidden;
    evidence.seen = own->observation;
    evidence.inside = evidence.inside ? evidence.inside : evidence.seen;
    struct judgement judgement = judge_observed(grader, arena, &evidence, job, target);
    const char *shortage = evidence.seen->shortage ? evidence.seen->shortage
                           : evidence.solution     ? evidence.solution->shortage
                                                   : NULL;
    if (judgement.verdict == VERDICT_FAILED && shortage)
        return grader_shortage(arena, shortage);
    return judgement;
}

// The verdict stays the GPU's. The CPU device only tells why.
static struct judgement explain_on_cpu(struct grader *grader, struct arena *arena, const struct check *check,
                                       struct evidence evidence, struct job *job, enum run_target target,
                                       struct judgement on_gpu)
{
    if (!check_runs_program(check) || !observe_inside(&grader->observer, job, target))
        return on_gpu;
    struct judgement on_cpu = judge_at(grader, arena, check, evidence, job, TARGET_CPU);
    if (on_cpu.verdict == VERDICT_FAILED)
        return on_cpu;
    evidence.inside = job->submission[TARGET_CPU].observation;
    return judge_at(grader, arena, check, evidence, job, target);
}

// The driver starts one program at a time, so in a batch every run on a GPU holds up the rest. The GPU still
// gets what the CPU device could not see to its end.
static bool cpu_run_will_do(struct grader *grader, struct job *job, const struct trial *trial)
{
    struct observer *observer = &grader->observer;
    if (!observer->machine->spares_gpu || observer->machine->settings.device != DEVICE_AUTO ||
        observer->rubric->device == DEVICE_GPU || !job->needs_inside_view)
        return false;
    const struct observed_run *own = observe_submission(observer, job, TARGET_CPU);
    if (own->problem || own->observation->outcome != OUTCOME_EXITED)
        return false;
    return !trial->needs.solution || !observe_solution(observer, job, TARGET_CPU)->problem;
}

struct evidence grader_evidence(const struct grader *grader, struct arena *arena, const struct row *row)
{
    struct statuses *statuses = ARENA_NEW(arena, struct statuses);
    for (size_t status = 0; status < COUNT_OF(statuses->accepts); status++)
        statuses->accepts[status] =
            row->job->statuses.accepts[status] || row->trial->run.exit.accepts[status];
    return (struct evidence){grader->observer.rubric, grader->observer.submission, row->check->kind,
                             row->trial, .statuses = statuses};
}

static void blame_launch(const struct row *row, struct judgement *judgement)
{
    if (row->job->launch_is_wrong && judgement->why.difference_count > 0 &&
        !starts_with(judgement->mistake, "finding")) {
        judgement->why.remedy = "The launch is wrong too, and may be the cause. Mend that first.";
        judgement->why.place = (struct place){0};
        judgement->why.row_count = judgement->why.rows_omitted = 0;
        judgement->diagnosed = true;
    }
    row->job->launch_is_wrong |= row->check->kind->spoils_results && !row->check->hidden;
}

struct judgement grader_judge_row(struct grader *grader, struct arena *arena, struct row *row)
{
    const struct machine *machine = grader->observer.machine;
    struct job *job = row->job;
    struct evidence evidence = grader_evidence(grader, arena, row);
    row->target = plan_target(machine, grader->observer.rubric, row->trial);
    if (row->trial->needs.timed)
        return grader_judge_timed(grader, arena, row);
    if (row->target == TARGET_GPU && cpu_run_will_do(grader, job, row->trial))
        row->target = TARGET_CPU;
    *(row->target == TARGET_CPU ? &grader->used_cpu : &grader->used_gpu) = true;
    struct judgement judgement = judge_at(grader, arena, row->check, evidence, job, row->target);
    if (job->submission[row->target].observation)
        note_shares(grader, job, job->submission[row->target].observation);
    if (judgement.verdict != VERDICT_FAILED || machine->stop_at_failure)
        return judgement;
    if (row->target != TARGET_CPU)
        judgement = explain_on_cpu(grader, arena, row->check, evidence, job, row->target, judgement);
    if (judgement.verdict != VERDICT_FAILED)
        return judgement;
    blame_launch(row, &judgement);
    grader_blame_inputs(grader, arena, row, &judgement);
    return judgement;
}
