// Whose a finding is. One that lies wholly in the instructor's files costs the student nothing, and no
// finding points into the harness.

#include "check/judgement.h"
#include "grade/grader.h"
#include "rubric/build.h"

static bool is_instructors(const struct observer *observer, struct place place)
{
    return place_is_provided(observer->rubric, observer->submission, place);
}

// Without " allocated at line 47 of harness.h".
static const char *without_allocation(struct arena *arena, const struct finding *finding)
{
    const char *words =
        arena_printf(arena, " allocated at line %u of %s", finding->other.line, finding->other.file);
    const char *start = strstr(finding->message, words);
    return start ? arena_printf(arena, "%.*s%s", (int)(start - finding->message), finding->message,
                                start + strlen(words))
                 : finding->message;
}

static bool is_race(const struct finding *finding)
{
    return finding->kind == FINDING_SHARED_RACE || finding->kind == FINDING_GLOBAL_RACE;
}

// A bad index or a missing wait can show in the instructor's code and still be the student's doing. It is
// not if the solution meets it too. Without a solution to ask, the student has the benefit of the doubt.
static bool solution_shares(const struct observer *observer, const struct job *job, enum run_target target,
                            const struct observed_run **solution, const struct finding *finding)
{
    if (!observer->rubric->solution_path)
        return true;
    if (!*solution) {
        struct observer other = *observer;
        other.submission = &observer->rubric->solution;
        other.programs = NULL;
        other.program_count = 0;
        struct job *watched = ARENA_NEW(observer->arena, struct job);
        *watched = (struct job){.run = job->run, .key = job->key, .findings_count = true};
        *solution = observe_submission(&other, watched, target);
    }
    if ((*solution)->problem)
        return true;
    for (size_t i = 0; i < (*solution)->observation->finding_count; i++) {
        const struct finding *own = &(*solution)->observation->findings[i];
        if (own->kind == finding->kind && own->place.line == finding->place.line &&
            bytes_equal(bytes_of(own->place.file), bytes_of(finding->place.file)))
            return true;
    }
    return false;
}

bool place_is_harness(const struct observer *observer, struct place place)
{
    for (size_t i = 0; place.file && i < observer->rubric->provided_count; i++)
        if (strcmp(observer->rubric->provided[i].name, place.file) == 0)
            return false;
    return is_instructors(observer, place);
}

static void excuse(const struct observer *observer, struct finding *finding)
{
    finding->advice = true;
    finding->remedy =
        place_is_harness(observer, finding->place)
            ? "This is in the grader's own code, so it costs you nothing."
            : arena_printf(
                  observer->arena,
                  "This is at line %u of %s, which is the instructor's file, so it costs you nothing.",
                  finding->place.line, finding->place.file);
}

// The student cannot change a launch that the instructor's code makes.
static void fit_remedy(const struct observer *observer, const struct observation *seen,
                       struct finding *finding)
{
    const struct launch *launch = finding->kernel ? find_launch(seen, finding->kernel) : NULL;
    if (launch && is_instructors(observer, launch->place) && launch->shared_bytes == 0 &&
        finding->kind == FINDING_OUT_OF_BOUNDS && finding->remedy &&
        strstr(finding->remedy, "extern __shared__"))
        finding->remedy = "The grader launches this kernel, and gives it no dynamic shared memory. Declare "
                          "the array with a fixed size and without extern, as in __shared__ int tile[128];";
}

static const struct observation *blame_findings(const struct observer *observer, const struct job *job,
                                                enum run_target target)
{
    struct arena *arena = observer->arena;
    const struct observation *seen = job->submission[target].observation;
    const struct observed_run *solution = NULL;
    struct observation *blamed = ARENA_NEW(arena, struct observation);
    *blamed = *seen;
    blamed->findings = NULL;
    blamed->finding_count = 0;
    for (size_t i = 0; i < seen->finding_count; i++) {
        struct finding finding = seen->findings[i];
        bool inside = is_instructors(observer, finding.place) &&
                      (is_instructors(observer, finding.other) || !finding.other.file);
        // With secret inputs, the program's own test may end it before it has freed anything.
        if (finding.kind == FINDING_LEAK &&
            (job->run->options.input_count ||
             (inside && (!job->leaks_count || solution_shares(observer, job, target, &solution, &finding)))))
            continue;
        fit_remedy(observer, seen, &finding);
        if (inside && finding.kind != FINDING_LEAK &&
            (finding.advice || is_race(&finding) ||
             solution_shares(observer, job, target, &solution, &finding)))
            excuse(observer, &finding);
        if (is_instructors(observer, finding.other) &&
            !(is_race(&finding) && !place_is_harness(observer, finding.other))) {
            finding.message = without_allocation(arena, &finding);
            finding.other = (struct place){0};
        }
        if (!observer->rubric->for_author && place_is_harness(observer, finding.place))
            finding.place = (struct place){0};
        *ARENA_PUSH(arena, blamed->findings, blamed->finding_count) = finding;
    }
    return blamed;
}

struct observed_run *grader_observe(struct grader *grader, struct job *job, enum run_target target)
{
    struct observed_run *own = observe_submission(&grader->observer, job, target);
    if (!own->problem && !own->blamed && own->observation->finding_count > 0)
        own->observation = blame_findings(&grader->observer, job, target);
    own->blamed = true;
    return own;
}
