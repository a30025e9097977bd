#include "grade/frozen.h"

#include "grade/grade.h"
#include "grade/observer.h"
#include "profile/profile.h"

#include <stdlib.h>

static const char heading[] = "warpgrade frozen results 1";

static const char *take_heading(struct arena *arena, struct bytes *frozen)
{
    struct bytes version, name;
    if (!bytes_next_line(frozen, &version) || !bytes_equal(version, bytes_of(heading)) ||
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

// Adds only what this trial reads, and none of the solution's text.
static void keep_for(struct arena *arena, enum check_kind kind, const struct trial *trial,
                     const struct observation *whole, struct observation *kept)
{
    kept->instructions = whole->instructions;
    if (!trial->needs_solution)
        return;
    kept->exit_code = whole->exit_code;
    for (size_t i = kept->launch_count; i < whole->launch_count; i++) {
        struct launch *launch = ARENA_PUSH(arena, kept->launches, kept->launch_count);
        *launch = whole->launches[i];
        launch->place = (struct place){0};
    }
    for (size_t i = kept->metric_count; kind == CHECK_METRICS && i < whole->metric_count; i++) {
        struct kernel_metrics *metrics = ARENA_PUSH(arena, kept->metrics, kept->metric_count);
        *metrics = whole->metrics[i];
        metrics->worst_line_count = 0;
    }
    if (kind == CHECK_BUFFER) {
        kept->buffers = whole->buffers;
        kept->buffer_count = whole->buffer_count;
    }
    if (kind != CHECK_OUTPUT)
        return;
    switch (trial->output.source) {
    case OUTPUT_ALL:
        kept->all_text = whole->all_text;
        break;
    case OUTPUT_DEVICE:
        kept->device_text = whole->device_text;
        kept->prints = whole->prints;
        kept->print_count = whole->print_count;
        break;
    case OUTPUT_HOST:
        kept->host_text = whole->host_text;
        break;
    case OUTPUT_STDERR:
        kept->stderr_text = whole->stderr_text;
        break;
    case OUTPUT_FILE:
        kept->files = whole->files;
        kept->file_count = whole->file_count;
        break;
    }
}

static bool freeze_job(struct observer *observer, const struct run_plan *plan, struct job *job,
                       struct buffer *out, struct error *error)
{
    const struct rubric *rubric = observer->rubric;
    struct observation kept = {0};
    bool any = false;
    for (size_t i = 0; i < rubric->check_count; i++) {
        const struct check *check = &rubric->checks[i];
        for (size_t k = 0; k < check->trial_count; k++) {
            const struct trial *trial = &check->trials[k];
            bool on_gpu = rubric->device == DEVICE_GPU && !trial->needs_inside_view;
            if (plan->job_of[i][k] != job || check->kind == CHECK_SOURCE ||
                (on_gpu && !trial->needs_solution))
                continue;
            const struct observed_run *observed =
                observe_solution(observer, job, on_gpu ? TARGET_GPU : TARGET_CPU);
            if (observed->problem)
                return error_machine(error, "%s, \"%s\": %s", rubric->name, check->name, observed->problem);
            keep_for(observer->arena, check->kind, trial, observed->observation, &kept);
            any = true;
        }
    }
    if (any) {
        struct bytes stored = observation_store(observer->arena, &kept);
        buffer_printf(out, "%s %zu\n", job->key, stored.size);
        buffer_add(out, stored.data, stored.size);
    }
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
