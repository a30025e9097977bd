#include "grade/grade.h"

#include "base/install.h"
#include "check/judgement.h"
#include "grade/frozen.h"
#include "grade/grader.h"
#include "grade/tally.h"
#include "profile/profile.h"
#include "sandbox/sandbox.h"

static void decide(struct grader *grader, size_t index)
{
    const struct check *checks = grader->observer.rubric->checks, *check = &checks[index];
    if (grader->decided[index])
        return;
    grader->decided[index] = true;
    struct judgement held = JUDGEMENT_PASSED;
    for (size_t i = 0; i < check->need_count && held.verdict != VERDICT_SKIPPED && !check->deferred; i++) {
        size_t needed = check->needs[i];
        decide(grader, needed);
        enum verdict verdict = grader->result->checks[needed].verdict;
        if (verdict == VERDICT_PASSED || checks[needed].deferred)
            continue;
        held.verdict = verdict == VERDICT_UNGRADED ? VERDICT_UNGRADED : VERDICT_SKIPPED;
        held.why.message =
            arena_printf(grader->observer.arena, "It needs \"%s\", which %s.", checks[needed].name,
                         verdict == VERDICT_UNGRADED ? "could not be graded" : "did not pass");
    }
    if (check->deferred)
        held = (struct judgement){VERDICT_SKIPPED, .why = {.message = "This check is graded later."}};
    else if (held.verdict == VERDICT_PASSED && grader->any_failed &&
             grader->observer.machine->stop_at_failure)
        held = (struct judgement){VERDICT_SKIPPED, .why = {.message = "An earlier check failed."}};
    else if (held.verdict == VERDICT_PASSED && check->kind->by_hand)
        held = (struct judgement){VERDICT_UNGRADED, .why = {.message = RESULT_AWAITS_MARK}};
    if (held.verdict == VERDICT_PASSED)
        grader_judge_check(grader, index);
    else
        tally_check(grader->arena, grader->result, index, check, &held);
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
                                                 .deferred = check->deferred,
                                                 .manual = check->kind && check->kind->by_hand};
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

static void finish_result(struct grader *grader)
{
    const struct machine *machine = grader->observer.machine;
    struct result *result = grader->result;
    for (size_t i = 0; i < grader->plan.job_count; i++) {
        for (size_t target = 0; target < TARGET_COUNT; target++) {
            const struct observed_run *observed = &grader->plan.jobs[i]->submission[target];
            if (observed->visible)
                tally_remarks(grader->arena, result, observed->observation, grader->observer.rubric);
        }
    }
    result->device = grader->used_gpu ? DEVICE_GPU : DEVICE_CPU;
    result->device_name = !grader->used_gpu    ? profile_find(result->profile)->display_name
                          : machine->gpu_count ? machine->gpus[0].name
                                               : "none found";
    if (machine->settings.device == DEVICE_GPU && !grader->used_gpu)
        strings_add(grader->arena, &result->notes,
                    "This rubric's checks all need the CPU device, so the GPU was not used.");
}

void grade_submission(struct arena *arena, const struct machine *machine, const struct rubric *rubric,
                      const struct submission *submission, struct result *result)
{
    start_result(arena, machine, rubric, submission, result);
    struct arena *scratch = arena_new();
    const char *mistakes = NULL;
    const struct rubric *seeded = rubric_at_seed(scratch, rubric, result->seed, &mistakes);
    struct grader grader = {
        arena,
        result,
        {scratch, machine, seeded ? seeded : rubric, submission, .profile = result->profile},
        .decided = ARENA_ARRAY(scratch, bool, rubric->check_count)};
    if (seeded) {
        grader.plan = plan_jobs(scratch, seeded, submission, true);
        for (size_t i = 0; i < rubric->check_count; i++)
            decide(&grader, i);
        result_total(result);
    } else {
        // The mistakes quote the rubric, whose hidden checks students must not read.
        tally_ungraded(arena, result,
                       arena_printf(scratch,
                                    "An expression in the rubric has no value at seed %u. Its author can see "
                                    "which by adding `seed: %u` to it.",
                                    result->seed, result->seed));
    }
    finish_result(&grader);
    arena_free(scratch);
}
