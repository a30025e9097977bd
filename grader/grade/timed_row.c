// A row that is timed on a GPU. Every round must be right before its time counts.

#include "check/judgement.h"
#include "grade/grader.h"
#include "grade/timing.h"

struct rounds {
    struct arena *arena;
    struct evidence evidence;
    struct judgement refusal;
};

static bool accept_round(void *context, const struct observation *own, const struct observation *solution)
{
    struct rounds *rounds = context;
    struct arena *scratch = arena_new();
    struct evidence evidence = rounds->evidence;
    evidence.seen = evidence.inside = own;
    evidence.solution = solution;
    struct judgement judgement = solution ? judge_trial(scratch, &evidence) : judge_run(scratch, &evidence);
    if (judgement.verdict == VERDICT_FAILED && own->shortage)
        judgement = grader_shortage(scratch, own->shortage);
    rounds->refusal = judgement_copy(rounds->arena, &judgement);
    arena_free(scratch);
    return judgement.verdict == VERDICT_PASSED;
}

static double credit_for_ratio(void *context, double ratio)
{
    const struct rounds *rounds = context;
    struct evidence evidence = rounds->evidence;
    evidence.measured = &(struct speed_figures){.seconds = ratio, .solution_seconds = 1};
    return row_credit(&(struct row){.judgement = evidence.kind->judge(rounds->arena, &evidence)});
}

// Without a GPU there are no points to give, but the estimate still tells a student how far they have come.
static const char *estimate_as_guide(struct grader *grader, struct arena *arena, const struct row *row)
{
    if (!grader->observer.rubric->solution_path)
        return NULL;
    struct job *job = ARENA_NEW(grader->observer.arena, struct job);
    *job = (struct job){.run = row->job->run, .key = row->job->key, .metrics = true};
    struct trial trial = *row->trial;
    trial.needs.timed = false;
    trial.result_check_count = 0;
    struct evidence evidence = grader_evidence(grader, arena, row);
    evidence.trial = &trial;
    const struct observed_run *own = observe_submission(&grader->observer, job, TARGET_CPU);
    if (own->problem || own->observation->outcome != OUTCOME_EXITED)
        return NULL;
    const struct observed_run *solution = observe_solution(&grader->observer, job, TARGET_CPU);
    if (solution->problem)
        return NULL;
    evidence.seen = evidence.inside = own->observation;
    evidence.solution = solution->observation;
    struct judgement judgement = judge_trial(arena, &evidence);
    if (judgement.speed.seconds == 0)
        return NULL;
    return arena_printf(arena, "As a guide only: %s%s%s", judgement.why.message,
                        judgement.why.remedy ? "\n" : "", judgement.why.remedy ? judgement.why.remedy : "");
}

static const char *advise(struct arena *arena, double host_share)
{
    if (host_share < 0.25)
        return "`warpgrade run --metrics` tells what holds each kernel back, and on which lines.";
    return arena_printf(arena,
                        "%.0f%% of that was spent by host code, whose time counts once it has read the GPU's "
                        "data. Leave the data on the GPU, and do that work in a kernel.",
                        100 * host_share);
}

struct judgement grader_judge_timed(struct grader *grader, struct arena *arena, const struct row *row)
{
    const struct machine *machine = grader->observer.machine;
    if (machine->timer_count == 0 || !grader->observer.rubric->solution_path) {
        struct judgement judgement =
            machine->timer_count == 0
                ? judgement_ungraded(arena, "Speed is measured on a GPU, and this grade has none.")
                : judgement_ungraded(
                      arena,
                      "Speed is measured beside the instructor's solution, which a handout does not hold.");
        judgement.why.remedy = machine->stop_at_failure ? NULL : estimate_as_guide(grader, arena, row);
        return judgement;
    }
    grader->used_gpu = true;
    struct rounds rounds = {.arena = arena, .evidence = grader_evidence(grader, arena, row)};
    struct timing timing = timing_measure(&grader->observer, row->job,
                                          &(struct timing_judge){accept_round, credit_for_ratio, &rounds});
    if (timing.problem)
        return grader_our_failure(arena, timing.problem);
    if (timing.refused)
        return rounds.refusal;
    if (timing.too_noisy)
        return judgement_ungraded(arena,
                                  "The GPU's times varied by %.0f%% over %zu rounds, which is too much to "
                                  "grade by. Another program may be using it.",
                                  100 * timing.noise, timing.rounds);
    rounds.evidence.measured =
        &(struct speed_figures){timing.seconds, timing.solution_seconds, .noise = timing.noise};
    struct judgement judgement = row->check->kind->judge(arena, &rounds.evidence);
    if (judgement.verdict == VERDICT_FAILED)
        judgement.why.remedy = advise(arena, timing.host_share);
    return judgement;
}
