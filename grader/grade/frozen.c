#include "grade/frozen.h"

#include "grade/grade.h"
#include "grade/grader.h"
#include "profile/profile.h"

#include <stdlib.h>

// Version 1 differs only in how each observation is stored, which observation_load tells for itself.
static const char heading[] = "warpgrade frozen results 2", first_heading[] = "warpgrade frozen results 1";

static const char *take_heading(struct arena *arena, struct bytes *frozen)
{
    struct bytes version, name;
    if (!bytes_next_line(frozen, &version) ||
        !(bytes_equal(version, bytes_of(heading)) || bytes_equal(version, bytes_of(first_heading))) ||
        !bytes_next_line(frozen, &name))
        return NULL;
    const struct profile *profile = profile_find(arena_strndup(arena, name.data, name.size));
    return profile ? profile->name : NULL;
}

const char *frozen_profile(struct arena *arena, struct bytes frozen)
{
    return take_heading(arena, &frozen);
}

const char *frozen_find(struct arena *arena, struct bytes frozen, const char *key,
                        const struct observation **found)
{
    static const char damaged[] =
        "the handout's .frozen file is damaged or from another version of warpgrade; get a fresh copy";
    if (!take_heading(arena, &frozen))
        return damaged;
    for (struct bytes line; bytes_next_line(&frozen, &line);) {
        char *words = arena_strndup(arena, line.data, line.size), *space = strchr(words, ' ');
        size_t size = space ? strtoull(space + 1, NULL, 10) : SIZE_MAX;
        if (!space || size > frozen.size)
            return damaged;
        *space = '\0';
        if (strcmp(words, key) == 0) {
            struct observation *observation = ARENA_NEW(arena, struct observation);
            *found = observation_load(arena, (struct bytes){frozen.data, size}, observation, NULL)
                         ? observation
                         : NULL;
            return *found ? NULL : damaged;
        }
        frozen = (struct bytes){frozen.data + size, frozen.size - size};
    }
    return "the handout has no result of the solution for this run, so its rubric or a harness was changed; "
           "get a fresh copy";
}

// Adds only what this trial reads.
static void keep_for(const struct check_kind *kind, const struct trial *trial,
                     const struct observation *whole, struct observation *kept)
{
    kept->exit_code = whole->exit_code;
    kept->input_problem = whole->input_problem;
    kept->launches = whole->launches;
    kept->launch_count = whole->launch_count;
    if (kind->freeze)
        kind->freeze(trial, whole, kept);
    for (size_t i = 0; i < trial->result_check_count; i++)
        if (!trial->result_checks[i]->hidden)
            keep_for(trial->result_checks[i]->kind, trial->result_checks[i]->trials, whole, kept);
}

// A place quotes the solution's text.
static struct bytes store_without_places(struct arena *arena, const struct observation *kept)
{
    struct observation copy = *kept;
    copy.launches = ARENA_ARRAY(arena, struct launch, kept->launch_count);
    for (size_t i = 0; i < kept->launch_count; i++) {
        copy.launches[i] = kept->launches[i];
        copy.launches[i].place = (struct place){0};
    }
    copy.metrics = ARENA_ARRAY(arena, struct kernel_metrics, kept->metric_count);
    for (size_t i = 0; i < kept->metric_count; i++) {
        copy.metrics[i] = (struct kernel_metrics){.kernel = kept->metrics[i].kernel};
        memcpy(copy.metrics[i].values, kept->metrics[i].values, sizeof copy.metrics[i].values);
    }
    return observation_store(arena, &copy);
}

static void add_record(struct arena *arena, const struct job *job, const struct observation *kept,
                       struct buffer *out)
{
    struct bytes stored = store_without_places(arena, kept);
    buffer_printf(out, "%s %zu\n", job->key, stored.size);
    buffer_add(out, stored.data, stored.size);
}

static bool freeze_job(struct observer *observer, const struct run_plan *plan, struct job *job,
                       struct buffer *out, struct error *error)
{
    const struct rubric *rubric = observer->rubric;
    struct observation kept = {0}, kept_idle = {0};
    bool any = false, any_idle = false;
    for (size_t i = 0; i < rubric->check_count; i++) {
        const struct check *check = &rubric->checks[i];
        for (size_t k = 0; k < check->trial_count; k++) {
            const struct trial *trial = &check->trials[k];
            bool on_gpu = rubric->device == DEVICE_GPU && !trial->needs.inside_view;
            if (plan->job_of[i][k] != job || trial->needs.compile_only || trial->needs.timed ||
                (on_gpu && !trial->needs.solution))
                continue;
            enum run_target target = on_gpu ? TARGET_GPU : TARGET_CPU;
            const struct observed_run *observed = observe_solution(observer, job, target);
            const char *problem = observed->problem ? observed->problem : observed->observation->shortage;
            if (problem)
                return error_machine(error, "%s, \"%s\": %s", rubric->name, check->name, problem);
            kept.instructions = observed->observation->instructions;
            if (trial->needs.solution)
                keep_for(check->kind, trial, observed->observation, &kept);
            any = true;
            const struct observation *idle =
                trial->needs.device_made
                    ? idle_observation(
                          observer->arena,
                          observe_solution(observer, plan_idle_job(observer->arena, job), target))
                    : NULL;
            if (idle)
                keep_for(check->kind, trial, idle, &kept_idle);
            any_idle |= idle != NULL;
        }
    }
    if (any)
        add_record(observer->arena, job, &kept, out);
    if (any_idle)
        add_record(observer->arena, job->idle, &kept_idle, out);
    return true;
}

bool grade_freeze(struct arena *arena, const struct machine *machine, const struct rubric *rubric,
                  uint32_t seed, struct bytes *frozen, struct error *error)
{
    *frozen = rubric->frozen;
    if (!rubric->solution_path)
        return true;
    struct observer observer = {arena_new(), machine, .profile = machine->settings.profile};
    const char *mistakes = NULL;
    observer.rubric = rubric_at_seed(observer.arena, rubric, seed, &mistakes);
    bool done = observer.rubric || error_usage(error, "at seed %u: %s", seed, mistakes);
    struct buffer out = {0};
    buffer_printf(&out, "%s\n%s\n", heading, observer.profile);
    struct run_plan plan =
        observer.rubric ? plan_jobs(observer.arena, observer.rubric, NULL, false) : (struct run_plan){0};
    for (size_t i = 0; done && i < plan.job_count; i++)
        done = freeze_job(&observer, &plan, plan.jobs[i], &out, error);
    *frozen = buffer_take(&out, arena);
    arena_free(observer.arena);
    return done;
}
