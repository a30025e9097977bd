#include "batch/publish.h"

#include "base/file.h"
#include "base/text.h"
#include "batch/class_page.h"
#include "batch/table.h"

#include <stdio.h>

enum {
    MOST_FLAGS_PRINTED = 20,
    LONGEST_NOTE = 400,
};

struct publisher {
    struct arena *arena;
    const struct store *store;
    const struct class_plan *plan;
    const struct gradebook *gradebook; // may be NULL
    bool adds_shard;
    struct mark *marks;
    struct class_page *page;
};

// "lab: 8 / 10. Not passed: 'Is clean'. Late by..."
static const char *summary_of(struct arena *arena, const struct plan_exercise *exercise,
                              const struct mark *mark, const struct result *result)
{
    struct strings failed = {0};
    for (size_t i = 0; result && mark_is_scored(mark) && i < result->check_count; i++)
        if (result->checks[i].verdict == VERDICT_FAILED && !result->checks[i].manual)
            strings_add(arena, &failed, arena_printf(arena, "'%s'", result->checks[i].name));
    const char *score = mark_is_scored(mark)
                            ? arena_printf(arena, "%s / %s", table_format_number(arena, mark->score),
                                           table_format_number(arena, exercise->max_score))
                            : mark_status_name(mark->status);
    return text_printable(
        arena, bytes_of(arena_printf(arena, "%s: %s.%s%s%s%s%s", exercise->name, score,
                                     failed.count ? " Not passed: " : "", strings_join(arena, failed, ", "),
                                     failed.count ? "." : "", mark->notes.count ? " " : "",
                                     strings_join(arena, mark->notes, " "))));
}

static bool publish_entry(const struct publisher *publisher, size_t student, size_t exercise,
                          const struct result *result, struct error *error)
{
    struct arena *arena = publisher->arena;
    const struct class_plan *plan = publisher->plan;
    struct mark *mark = &publisher->marks[student * plan->exercise_count + exercise];
    struct result marked;
    *mark = mark_make(arena, plan, student, exercise, result, &marked);
    if (publisher->gradebook)
        mark->summary = summary_of(arena, &plan->exercises[exercise], mark, result ? &marked : NULL);
    if (result && mark->status == MARK_UNGRADED && !mark->awaits_marks && marked.reason)
        strings_add(arena, &mark->notes, text_excerpt(arena, bytes_of(marked.reason), LONGEST_NOTE));
    if (plan->students[student].unlisted) {
        strings_add(arena, &mark->notes, "Not on the roster.");
        mark->flagged = true;
    }
    return publish_feedback(publisher->store, plan, student, exercise, result, error) &&
           publish_sources(publisher->store, plan, student, exercise, error);
}

static bool publish_entries(const struct publisher *publisher, struct plan_jobs jobs, struct error *error)
{
    const struct class_plan *plan = publisher->plan;
    bool written = true;
    for (const struct plan_job *job = jobs.items; written && job < jobs.items + jobs.count; job++) {
        struct arena *brief = arena_new();
        struct result result;
        struct submission submission;
        if (!store_load_record(brief, publisher->store, job->record, &result))
            written = error_machine(error, "%s has no result for %s yet", publisher->store->folder,
                                    plan->people[job->students[0]].name);
        else if ((written =
                      store_load_submission(brief, publisher->store, job->submission, &submission, error)))
            class_page_count(publisher->page, job, &result, &submission);
        for (size_t i = 0; written && i < job->student_count; i++)
            written = publish_entry(publisher, job->students[i], job->exercise, &result, error);
        arena_free(brief);
    }
    for (size_t i = 0; i < plan->student_count; i++)
        for (size_t e = 0; written && plan->students[i].covered && e < plan->exercise_count; e++)
            written = plan->students[i].entries[e].record || publish_entry(publisher, i, e, NULL, error);
    return written;
}

static bool tells_times(const struct class_plan *plan)
{
    for (size_t i = 0; i < plan->student_count; i++)
        for (size_t e = 0; e < plan->exercise_count; e++)
            if (plan->students[i].entries[e].submitted_at || plan->students[i].entries[e].lateness)
                return true;
    return false;
}

static void write_grade(const struct publisher *publisher, size_t student, size_t exercise, bool with_times,
                        struct buffer *out)
{
    static const char *const lateness[] = {[LATENESS_ON_TIME] = "false", [LATENESS_LATE] = "true"};
    struct arena *arena = arena_new();
    const struct class_plan *plan = publisher->plan;
    const struct plan_entry *entry = &plan->students[student].entries[exercise];
    const struct mark *mark = mark_of(plan, publisher->marks, student, exercise);
    const char *first[] = {
        plan->people[student].name,
        plan->exercises[exercise].name,
        mark_status_name(mark->status),
        mark_has_number(mark) ? table_format_number(arena, mark->score) : NULL,
        table_format_number(arena, plan->exercises[exercise].max_score),
    };
    const char *times[] = {entry->submitted_at,
                           entry->lateness < COUNT_OF(lateness) ? lateness[entry->lateness] : NULL};
    const char *last[] = {plan->people[student].id, entry->path, strings_join(arena, mark->notes, " ")};
    struct strings cells = {0};
    strings_extend(arena, &cells, (struct strings){first, COUNT_OF(first)});
    strings_extend(arena, &cells, (struct strings){times, with_times ? COUNT_OF(times) : 0});
    strings_extend(arena, &cells, (struct strings){last, COUNT_OF(last)});
    table_write_row(out, cells.items, cells.count);
    arena_free(arena);
}

static bool write_grades(const struct publisher *publisher, struct error *error)
{
    const struct class_plan *plan = publisher->plan;
    bool with_times = tells_times(plan);
    struct store_stream stream;
    store_stream_open(publisher->arena, publisher->store, "grades.csv", &stream);
    buffer_printf(&stream.pending, "student,exercise,status,score,max_score,%sid,file,note\n",
                  with_times ? "submitted_at,late," : "");
    for (size_t i = 0; i < plan->student_count; i++) {
        for (size_t e = 0; plan->students[i].covered && e < plan->exercise_count; e++)
            write_grade(publisher, i, e, with_times, &stream.pending);
        store_stream_flush(&stream);
    }
    return store_stream_close(&stream, error);
}

static bool write_page(const struct publisher *publisher, struct plan_jobs jobs, struct error *error)
{
    struct store_stream stream;
    store_stream_open(publisher->arena, publisher->store, "index.html", &stream);
    class_page_begin(publisher->page, publisher->marks, &stream);
    for (const struct plan_job *job = jobs.items; job < jobs.items + jobs.count; job++) {
        struct arena *brief = arena_new();
        struct result result;
        struct submission submission;
        if (store_load_record(brief, publisher->store, job->record, &result) &&
            store_load_submission(brief, publisher->store, job->submission, &submission, NULL))
            class_page_add_detail(brief, job->record, &result, &submission, &stream.pending);
        store_stream_flush(&stream);
        arena_free(brief);
    }
    class_page_end(&stream.pending);
    return store_stream_close(&stream, error);
}

static void print_flags(const struct publisher *publisher)
{
    const struct class_plan *plan = publisher->plan;
    size_t flagged = 0;
    for (size_t i = 0; i < plan->warnings.count; i++)
        printf("%s  %s\n", flagged++ ? "" : "\nTo look at:\n",
               text_printable(publisher->arena, bytes_of(plan->warnings.items[i])));
    for (size_t i = 0, printed = 0; i < plan->student_count; i++) {
        for (size_t e = 0; e < plan->exercise_count; e++) {
            const struct mark *mark = mark_of(plan, publisher->marks, i, e);
            if (!mark->flagged || printed++ > MOST_FLAGS_PRINTED)
                continue;
            const char *line =
                arena_printf(publisher->arena, "%s, %s: %s", plan->people[i].name, plan->exercises[e].name,
                             strings_join(publisher->arena, mark->notes, " "));
            printf("%s  %s\n", flagged++ ? "" : "\nTo look at:\n",
                   printed > MOST_FLAGS_PRINTED
                       ? "... and more, in index.html and the note column of grades.csv"
                       : text_printable(publisher->arena, bytes_of(line)));
        }
    }
}

static void print_totals(const struct publisher *publisher)
{
    const struct class_plan *plan = publisher->plan;
    for (size_t e = 0; e < plan->exercise_count; e++) {
        size_t counts[MARK_STATUS_COUNT] = {0};
        double sum = 0;
        for (size_t i = 0; i < plan->student_count; i++) {
            const struct mark *mark = mark_of(plan, publisher->marks, i, e);
            counts[mark->status] += plan->students[i].covered;
            sum += plan->students[i].covered && mark_is_scored(mark) ? mark->score : 0;
        }
        printf("%s: %zu passed", plan->exercises[e].name, counts[MARK_PASSED]);
        for (enum mark_status status = MARK_FAILED; status < MARK_STATUS_COUNT; status++)
            if (counts[status])
                printf(", %zu %s", counts[status], mark_status_name(status));
        size_t scored = counts[MARK_PASSED] + counts[MARK_FAILED];
        if (scored)
            printf("; mean %.1f of %g", sum / (double)scored, plan->exercises[e].max_score);
        putchar('\n');
    }
}

// Says in `error` what is still to be done, if anything.
static enum exit_status conclude(const struct publisher *publisher, const char *doubt, struct error *error)
{
    struct arena *arena = publisher->arena;
    const struct class_plan *plan = publisher->plan;
    size_t ungraded = 0, unmarked = 0;
    for (size_t i = 0; i < plan->student_count * plan->exercise_count; i++) {
        unmarked += publisher->marks[i].awaits_marks;
        ungraded += publisher->marks[i].status == MARK_UNGRADED && !publisher->marks[i].awaits_marks;
    }
    struct strings tasks = {0};
    if (ungraded)
        strings_add(arena, &tasks,
                    arena_printf(arena,
                                 "%zu submission%s got no grade, or only part of one. Mend the cause, leave "
                                 "out a rival file with --ignore, or give a mark with --adjust",
                                 ungraded, text_plural(ungraded)));
    if (unmarked)
        strings_add(arena, &tasks,
                    arena_printf(arena,
                                 "%zu submission%s must still be marked by hand. Do that in index.html, and "
                                 "give the file that it saves to --adjust",
                                 unmarked, text_plural(unmarked)));
    if (doubt)
        strings_add(arena, &tasks, doubt);
    if (tasks.count)
        error_machine(error, "%s", strings_join(arena, tasks, "\nwarpgrade: "));
    return tasks.count ? EXIT_UNGRADED : EXIT_PASSED;
}

static enum exit_status publish_all(const struct publisher *publisher, struct error *error)
{
    struct arena *arena = publisher->arena;
    const struct store *store = publisher->store;
    const struct class_plan *plan = publisher->plan;
    struct plan_jobs jobs = plan_list_jobs(arena, plan);
    const char *news, *doubt = NULL;
    size_t zipped;
    publish_prune(store, plan);
    if (!publish_entries(publisher, jobs, error) ||
        !publish_feedback_zip(store, plan, publisher->marks, &zipped, error) ||
        !store_copy(store, STORE_FILES, store, "files.csv", error) || !write_page(publisher, jobs, error) ||
        !publish_changes(arena, store, plan, publisher->marks, publisher->adds_shard, &news, error) ||
        !write_grades(publisher, error))
        return error->status;
    print_totals(publisher);
    if (news)
        printf("%s\n", text_printable(arena, bytes_of(news)));
    print_flags(publisher);
    if (publisher->gradebook &&
        !gradebook_write(publisher->gradebook, store, publisher->marks, &doubt, error))
        return error->status;
    if (!publisher->gradebook && file_exists(store_path(arena, store, GRADEBOOK_NAME)))
        printf("\n" GRADEBOOK_NAME " is from an earlier run. Give --gradebook to fill it in again.\n");
    printf("\nWrote grades.csv, %sindex.html, %sfeedback/, sources/, changes.csv and files.csv in %s\n",
           publisher->gradebook ? GRADEBOOK_NAME ", " : "", zipped ? "feedback.zip, " : "",
           text_printable(arena, bytes_of(store->folder)));
    fflush(stdout);
    return conclude(publisher, doubt, error);
}

enum exit_status publish_batch(const struct store *store, struct class_plan *plan,
                               const struct gradebook *gradebook, bool adds_shard, struct error *error)
{
    struct arena *arena = arena_new();
    mark_choose_attempts(arena, store, plan);
    struct publisher publisher = {arena,
                                  store,
                                  plan,
                                  gradebook,
                                  adds_shard,
                                  ARENA_ARRAY(arena, struct mark, plan->student_count * plan->exercise_count),
                                  class_page_new(arena, plan)};
    enum exit_status status = publish_all(&publisher, error);
    arena_free(arena);
    return status;
}
