// Workers only grade. The parent alone writes, and checks for Ctrl-C first, so that a program that the same
// signal ended is never recorded as a student's crash.

#include "batch/jobs.h"

#include "base/pool.h"
#include "base/progress_bar.h"
#include "batch/publish.h"
#include "batch/table.h"
#include "grade/grade.h"

#include <unistd.h>

struct round {
    const struct local_grading *grading;
    struct arena *arena;
    struct plan_jobs jobs, lost; // a job whose worker died gets a second round
    bool is_last;
    struct progress_bar *bar;
};

static bool is_final(const struct result *result, const char *toolkit)
{
    return result_awaits_only_marks(result) &&
           (!toolkit || !result->toolkit || strstr(result->toolkit, toolkit));
}

struct plan_jobs jobs_pending(struct arena *arena, const struct store *store, struct plan_jobs jobs,
                              const char *toolkit)
{
    struct plan_jobs pending = {0};
    for (size_t i = 0; i < jobs.count; i++) {
        struct arena *brief = arena_new();
        struct result result;
        if (!store_load_record(brief, store, jobs.items[i].record, &result) || !is_final(&result, toolkit)) {
            unlink(store_path(brief, store, store_record_name(brief, jobs.items[i].record)));
            *ARENA_PUSH(arena, pending.items, pending.count) = jobs.items[i];
        }
        arena_free(brief);
    }
    return pending;
}

size_t jobs_row_count(struct plan_jobs jobs)
{
    size_t count = 0;
    for (size_t i = 0; i < jobs.count; i++)
        count += jobs.items[i].student_count;
    return count;
}

static struct result ungraded(struct arena *arena, const struct class_plan *plan, const struct plan_job *job,
                              const char *why)
{
    struct result result =
        grade_ungraded(arena, plan->exercises[job->exercise].rubric, NULL,
                       arena_printf(arena, "warpgrade failed on this submission: %s.", why));
    result.seed = plan->seed;
    return result;
}

static void grade_job(void *context, struct arena *arena, size_t number, struct buffer *output)
{
    const struct round *round = context;
    const struct local_grading *grading = round->grading;
    const struct plan_job *job = &round->jobs.items[number];
    struct submission submission;
    struct result result;
    struct error error;
    if (store_load_submission(arena, grading->store, job->submission, &submission, &error))
        grade_submission(arena, grading->machine, grading->plan->exercises[job->exercise].rubric, &submission,
                         &result);
    else
        result = ungraded(arena, grading->plan, job, error.message);
    struct bytes record = store_pack_record(arena, &result);
    buffer_add(output, record.data, record.size);
}

static bool job_graded(void *context, struct arena *arena, const struct pool_outcome *outcome,
                       struct error *error)
{
    struct round *round = context;
    const struct local_grading *grading = round->grading;
    const struct class_plan *plan = grading->plan;
    const struct plan_job *job = &round->jobs.items[outcome->job];
    struct bytes record = outcome->output;
    struct result result;
    if (outcome->death && !round->is_last) {
        *ARENA_PUSH(round->arena, round->lost.items, round->lost.count) = *job;
        return true;
    }
    if (outcome->death || !store_unpack_record(arena, record, &result)) {
        result = ungraded(arena, plan, job, outcome->death ? outcome->death : "its result could not be read");
        record = store_pack_record(arena, &result);
    }
    if (!store_save_record(grading->store, job->record, record, error))
        return false;
    const char *news = result.incomplete && result_awaits_only_marks(&result) ? "to be marked"
                       : result.verdict == VERDICT_UNGRADED || result.incomplete
                           ? "ungraded"
                           : arena_printf(arena, "%s/%s", table_format_number(arena, result.score),
                                          table_format_number(arena, result.max_score));
    for (size_t i = 0; i < job->student_count; i++) {
        if (grading->writes_feedback &&
            plan->students[job->students[i]].entries[job->exercise].other_count == 0 &&
            !publish_feedback(grading->store, plan, job->students[i], job->exercise, &result, error))
            return false;
        progress_bar_advance(round->bar, 1,
                             arena_printf(arena, "%s, %s: %s", plan->people[job->students[i]].name,
                                          plan->exercises[job->exercise].name, news));
    }
    return true;
}

static void redraw(void *context)
{
    progress_bar_draw(((struct round *)context)->bar);
}

static bool run_round(struct round *round, int workers, struct error *error)
{
    return pool_run(&(struct pool){round->jobs.count, workers, round, grade_job, job_graded, redraw}, error);
}

bool jobs_run(const struct local_grading *grading, struct plan_jobs pending, struct error *error)
{
    struct progress_bar bar;
    progress_bar_start(&bar, grading->rows_done_before, grading->rows_done_before + jobs_row_count(pending));
    struct round round = {grading, arena_new(), pending, {0}, false, &bar};
    bool finished = run_round(&round, grading->workers, error);
    // The likeliest cause of a death is that memory ran out, so the second try has the machine to itself.
    round.jobs = round.lost;
    round.is_last = true;
    finished = finished && run_round(&round, 1, error);
    progress_bar_clear(&bar);
    arena_free(round.arena);
    return finished;
}
