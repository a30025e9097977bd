#include "grade/grade.h"

#include "base/install.h"
#include "base/text.h"
#include "check/judgement.h"
#include "grade/frozen.h"
#include "grade/observer.h"
#include "grade/tally.h"
#include "profile/profile.h"
#include "sandbox/sandbox.h"

#include <ctype.h>

struct grading {
    struct arena *arena; // the result's
    struct result *result;
    struct observer observer;
    struct run_plan plan;
    bool *decided;
    bool any_failed, used_cpu, used_gpu;
};

static struct judgement our_failure(struct arena *arena, const char *problem)
{
    return judgement_ungraded(arena, "%c%s%s", toupper((unsigned char)*problem), problem + (*problem != '\0'),
                              ends_with(problem, ".") ? "" : ".");
}

static void note_shares(struct grading *grading, const struct job *job, const struct observation *seen)
{
    struct result *result = grading->result;
    double time = seen->seconds / observer_seconds(&grading->observer, job);
    double work = job->run->limits.instructions
                      ? (double)seen->instructions / (double)job->run->limits.instructions
                      : 0;
    result->time_share = time > result->time_share ? time : result->time_share;
    result->instruction_share = work > result->instruction_share ? work : result->instruction_share;
}

// A bad harness, flag or constant stops every answer from compiling, which is no fault of this one.
static const char *fault_of_build(struct observer *observer, struct job *job, enum run_target target)
{
    const struct rubric *rubric = observer->rubric;
    const struct run_spec *run = job->run;
    bool is_altered = run->harness || run->constant_count || run->define_count || rubric->flags.count ||
                      rubric->libraries.count || rubric->provided_count;
    if (!is_altered || !rubric->solution_path || observer->submission->refusal)
        return NULL;
    const struct observed_run *solution = observe_solution(observer, job, target);
    return solution->observation && solution->observation->outcome == OUTCOME_COMPILE_ERROR
               ? solution->problem
               : NULL;
}

static struct judgement judge_at(struct grading *grading, struct arena *arena, const struct check *check,
                                 struct evidence evidence, struct job *job, enum run_target target)
{
    struct observed_run *own = observe_submission(&grading->observer, job, target);
    if (own->problem)
        return our_failure(arena, own->problem);
    own->visible |= !check->hidden;
    evidence.seen = own->observation;
    evidence.inside = evidence.inside ? evidence.inside : evidence.seen;
    const char *fault = evidence.seen->outcome == OUTCOME_COMPILE_ERROR
                            ? fault_of_build(&grading->observer, job, target)
                            : NULL;
    if (fault)
        return our_failure(arena, fault);
    struct judgement judgement = judge_run(arena, &evidence);
    if (judgement.verdict != VERDICT_PASSED)
        return judgement;
    if (evidence.trial->needs.solution) {
        const struct observed_run *solution = observe_solution(&grading->observer, job, target);
        if (solution->problem)
            return our_failure(arena, solution->problem);
        evidence.solution = solution->observation;
        int status = evidence.solution->exit_code;
        if (status != 0 && !evidence.statuses->accepts[status & 0xff])
            return judgement_ungraded(
                arena, "The instructor's solution exits with status %d, which the rubric does not expect.",
                status);
    }
    return judge_trial(arena, &evidence);
}

// The verdict stays the GPU's. The CPU device only tells why.
static struct judgement explain_on_cpu(struct grading *grading, struct arena *arena,
                                       const struct check *check, struct evidence evidence, struct job *job,
                                       enum run_target target, struct judgement on_gpu)
{
    const struct observation *inside =
        check_runs_program(check) ? observe_inside(&grading->observer, job, target) : NULL;
    if (!inside)
        return on_gpu;
    struct judgement on_cpu = judge_at(grading, arena, check, evidence, job, TARGET_CPU);
    if (on_cpu.verdict == VERDICT_FAILED)
        return on_cpu;
    evidence.inside = inside;
    return judge_at(grading, arena, check, evidence, job, target);
}

// The driver starts one program at a time, so in a batch every run on a GPU holds up the rest. The GPU still
// gets what the CPU device could not see to its end.
static bool cpu_run_will_do(struct grading *grading, struct job *job, const struct trial *trial)
{
    struct observer *observer = &grading->observer;
    if (!observer->machine->spares_gpu || observer->machine->settings.device != DEVICE_AUTO ||
        observer->rubric->device == DEVICE_GPU || !job->needs_inside_view)
        return false;
    const struct observed_run *own = observe_submission(observer, job, TARGET_CPU);
    if (own->problem || own->observation->outcome != OUTCOME_EXITED)
        return false;
    return !trial->needs.solution || !observe_solution(observer, job, TARGET_CPU)->problem;
}

static struct judgement judge_one(struct grading *grading, struct arena *arena, size_t check_index,
                                  size_t trial_index)
{
    const struct observer *observer = &grading->observer;
    const struct check *check = &observer->rubric->checks[check_index];
    const struct trial *trial = &check->trials[trial_index];
    struct job *job = grading->plan.job_of[check_index][trial_index];
    struct statuses *statuses = ARENA_NEW(arena, struct statuses);
    for (size_t status = 0; status < COUNT_OF(statuses->accepts); status++)
        statuses->accepts[status] = job->statuses.accepts[status] || trial->run.exit.accepts[status];
    struct evidence evidence = {observer->rubric, observer->submission, check->kind, trial,
                                .statuses = statuses};

    enum run_target target = plan_target(observer->machine, observer->rubric, trial);
    if (target == TARGET_GPU && cpu_run_will_do(grading, job, trial))
        target = TARGET_CPU;
    *(target == TARGET_CPU ? &grading->used_cpu : &grading->used_gpu) = true;
    struct judgement judgement = judge_at(grading, arena, check, evidence, job, target);
    if (job->submission[target].observation)
        note_shares(grading, job, job->submission[target].observation);
    if (judgement.verdict == VERDICT_FAILED && target != TARGET_CPU)
        judgement = explain_on_cpu(grading, arena, check, evidence, job, target, judgement);
    if (job->launch_is_wrong && judgement.why.difference_count > 0 &&
        !starts_with(judgement.mistake, "finding")) {
        judgement.why.remedy = "The launch is wrong too, and may be the cause. Mend that first.";
        judgement.why.place = (struct place){0};
        judgement.why.row_count = judgement.why.rows_omitted = 0;
    }
    job->launch_is_wrong |=
        check->kind->spoils_results && !check->hidden && judgement.verdict == VERDICT_FAILED;
    return judgement;
}

// How this run differed from starting the program as it stands.
static const char *describe_run(struct arena *arena, const struct check *check, const struct trial *trial)
{
    const struct run_spec *run = &trial->run;
    struct strings parts = {0};
    if (!check_runs_program(check))
        return NULL;
    if (trial->label)
        return arena_printf(arena, "This is from the run with %s.", trial->label);
    if (run->replace.grid[0])
        strings_add(arena, &parts,
                    arena_printf(arena, "the grid set to %s", words_for_size(arena, run->replace.grid)));
    if (run->replace.block[0])
        strings_add(arena, &parts,
                    arena_printf(arena, "the block set to %s", words_for_size(arena, run->replace.block)));
    for (size_t i = 0; i < run->constant_count + run->define_count; i++) {
        const struct definition *set =
            i < run->constant_count ? &run->constants[i] : &run->defines[i - run->constant_count];
        strings_add(arena, &parts, arena_printf(arena, "%s = %s", set->name, set->value));
    }
    if (run->arguments.count && !run->harness)
        strings_add(arena, &parts,
                    arena_printf(arena, "the arguments %s", strings_join(arena, run->arguments, " ")));
    if (run->profile)
        strings_add(arena, &parts, arena_printf(arena, "the profile %s", run->profile));
    if (parts.count == 0)
        return NULL;
    return arena_printf(arena, "This is from the run with %s.",
                        text_excerpt(arena, bytes_of(strings_join(arena, parts, ", ")), 200));
}

// A row that fails decides the check, even after one that could not be graded.
static void judge_check(struct grading *grading, size_t index)
{
    const struct check *check = &grading->observer.rubric->checks[index];
    enum verdict worst = VERDICT_PASSED;
    tally_check(grading->arena, grading->result, index, check, &JUDGEMENT_PASSED, NULL);
    for (size_t i = 0; i < check->trial_count && worst != VERDICT_FAILED; i++) {
        struct arena *arena = arena_new();
        struct judgement judgement = judge_one(grading, arena, index, i);
        if (judgement.verdict != VERDICT_PASSED && judgement.verdict != worst) {
            worst = judgement.verdict;
            tally_check(grading->arena, grading->result, index, check, &judgement,
                        worst == VERDICT_FAILED ? describe_run(arena, check, &check->trials[i]) : NULL);
        }
        arena_free(arena);
    }
    grading->any_failed |= worst == VERDICT_FAILED;
}

static void decide(struct grading *grading, size_t index)
{
    const struct check *checks = grading->observer.rubric->checks, *check = &checks[index];
    if (grading->decided[index])
        return;
    grading->decided[index] = true;
    struct judgement held = JUDGEMENT_PASSED;
    for (size_t i = 0; i < check->need_count && held.verdict != VERDICT_SKIPPED && !check->deferred; i++) {
        size_t needed = check->needs[i];
        decide(grading, needed);
        enum verdict verdict = grading->result->checks[needed].verdict;
        if (verdict == VERDICT_PASSED || checks[needed].deferred)
            continue;
        held.verdict = verdict == VERDICT_UNGRADED ? VERDICT_UNGRADED : VERDICT_SKIPPED;
        held.why.message =
            arena_printf(grading->observer.arena, "It needs \"%s\", which %s.", checks[needed].name,
                         verdict == VERDICT_UNGRADED ? "could not be graded" : "did not pass");
    }
    if (check->deferred)
        held = (struct judgement){VERDICT_SKIPPED, .why = {.message = "This check is graded later."}};
    else if (held.verdict == VERDICT_PASSED && grading->any_failed &&
             grading->observer.machine->stop_at_failure)
        held = (struct judgement){VERDICT_SKIPPED, .why = {.message = "An earlier check failed."}};
    if (held.verdict == VERDICT_PASSED)
        judge_check(grading, index);
    else
        tally_check(grading->arena, grading->result, index, check, &held, NULL);
}

static uint32_t choose_seed(const struct machine *machine, const struct rubric *rubric)
{
    bool frozen = !rubric->solution_path && rubric->frozen.size > 0;
    return rubric->pins_seed && (frozen || !machine->settings.seed_given) ? rubric->seed
                                                                          : machine->settings.seed;
}

static struct result blank_result(struct arena *arena, const struct rubric *rubric,
                                  const struct submission *submission)
{
    struct result result = {
        .exercise = rubric->name,
        .title = rubric->title,
        .file = submission && submission->file_count ? submission->files[0].name : rubric->main_file,
        .folder = submission ? submission->folder : NULL,
        .checks = ARENA_ARRAY(arena, struct check_result, rubric->check_count),
        .check_count = rubric->check_count,
        .rubric_hash = rubric->hash,
        .version = WARPGRADE_VERSION,
    };
    for (size_t i = 0; i < rubric->check_count; i++) {
        const struct check *check = &rubric->checks[i];
        result.checks[i] = (struct check_result){.name = check->name,
                                                 .max_score = check->points,
                                                 .hidden = check->hidden,
                                                 .deferred = check->deferred};
    }
    return result;
}

struct result grade_ungraded(struct arena *arena, const struct rubric *rubric,
                             const struct submission *submission, const char *reason)
{
    struct result result = blank_result(arena, rubric, submission);
    tally_ungraded(arena, &result, reason);
    return result;
}

static void start_result(struct arena *arena, const struct machine *machine, const struct rubric *rubric,
                         const struct submission *submission, struct result *result)
{
    *result = blank_result(arena, rubric, submission);
    result->seed = choose_seed(machine, rubric);
    result->source_hash = submission_hash(arena, submission);
    result->toolkit = machine->toolkit.version;
    result->confinement = sandbox_layers(machine->sandbox);
    strings_extend(arena, &result->notes, submission->notes);
    result->profile = rubric->solution_path ? NULL : frozen_profile(arena, rubric->frozen);
    if (!result->profile)
        result->profile = machine->settings.profile;
    else if (strcmp(result->profile, machine->settings.profile) != 0)
        strings_add(arena, &result->notes,
                    arena_printf(arena, "This handout's results are for the profile %s, so that was used.",
                                 result->profile));
}

static void finish_result(struct grading *grading)
{
    const struct machine *machine = grading->observer.machine;
    struct result *result = grading->result;
    for (size_t i = 0; i < grading->plan.job_count; i++) {
        for (size_t target = 0; target < TARGET_COUNT; target++) {
            const struct observed_run *observed = &grading->plan.jobs[i]->submission[target];
            if (observed->visible)
                tally_remarks(grading->arena, result, observed->observation, grading->observer.rubric,
                              grading->observer.submission);
        }
    }
    result->device = grading->used_gpu ? DEVICE_GPU : DEVICE_CPU;
    result->device_name = !grading->used_gpu   ? profile_find(result->profile)->display_name
                          : machine->gpu_count ? machine->gpus[0].name
                                               : "none found";
    if (machine->settings.device == DEVICE_GPU && !grading->used_gpu)
        strings_add(grading->arena, &result->notes,
                    "This rubric's checks all need the CPU device, so the GPU was not used.");
}

void grade_submission(struct arena *arena, const struct machine *machine, const struct rubric *rubric,
                      const struct submission *submission, struct result *result)
{
    start_result(arena, machine, rubric, submission, result);
    struct arena *scratch = arena_new();
    const char *mistakes = NULL;
    const struct rubric *seeded = rubric_at_seed(scratch, rubric, result->seed, &mistakes);
    struct grading grading = {
        arena,
        result,
        {scratch, machine, seeded ? seeded : rubric, submission, .profile = result->profile},
        .decided = ARENA_ARRAY(scratch, bool, rubric->check_count)};
    if (seeded) {
        grading.plan = plan_jobs(scratch, seeded, submission, true);
        for (size_t i = 0; i < rubric->check_count; i++)
            decide(&grading, i);
        tally_totals(result);
    } else {
        // The mistakes quote the rubric, whose hidden checks students must not read.
        tally_ungraded(arena, result,
                       arena_printf(scratch,
                                    "An expression in the rubric has no value at seed %u. Its author can see "
                                    "which by adding `seed: %u` to it.",
                                    result->seed, result->seed));
    }
    finish_result(&grading);
    arena_free(scratch);
}
