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
    struct mark *marks;
    struct class_page *page;
};

static bool publish_entry(const struct publisher *publisher, size_t student, size_t exercise,
                          const struct result *result, struct error *error)
{
    struct arena *arena = publisher->arena;
    const struct class_plan *plan = publisher->plan;
    struct mark *mark = &publisher->marks[student * plan->exercise_count + exercise];
    *mark = mark_make(arena, &plan->exercises[exercise], &plan->students[student].entries[exercise], result);
    if (result && result->verdict == VERDICT_UNGRADED && result->reason)
        strings_add(arena, &mark->notes, text_excerpt(arena, bytes_of(result->reason), LONGEST_NOTE));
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
        if (store_load_record(brief, publisher->store, job->record, &result))
            class_page_count(publisher->page, job, &result);
        else
            written = error_machine(error, "%s has no result for %s yet", publisher->store->folder,
                                    plan->people[job->students[0]].name);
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
        mark->status == MARK_UNGRADED ? NULL : table_format_number(arena, mark->score),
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

// Returns how many are ungraded.
static size_t print_totals(const struct publisher *publisher)
{
    const struct class_plan *plan = publisher->plan;
    size_t ungraded = 0;
    for (size_t e = 0; e < plan->exercise_count; e++) {
        size_t counts[MARK_STATUS_COUNT] = {0};
        double sum = 0;
        for (size_t i = 0; i < plan->student_count; i++) {
            const struct mark *mark = mark_of(plan, publisher->marks, i, e);
            counts[mark->status] += plan->students[i].covered;
            sum += mark->status == MARK_PASSED || mark->status == MARK_FAILED ? mark->score : 0;
        }
        printf("%s: %zu passed", plan->exercises[e].name, counts[MARK_PASSED]);
        for (enum mark_status status = MARK_FAILED; status < MARK_STATUS_COUNT; status++)
            if (counts[status])
                printf(", %zu %s", counts[status], mark_status_name(status));
        size_t scored = counts[MARK_PASSED] + counts[MARK_FAILED];
        if (scored)
            printf("; mean %.1f of %g", sum / (double)scored, plan->exercises[e].max_score);
        putchar('\n');
        ungraded += counts[MARK_UNGRADED];
    }
    return ungraded;
}

static enum exit_status publish_all(const struct publisher *publisher, const struct gradebook *gradebook,
                                    struct error *error)
{
    const struct store *store = publisher->store;
    struct plan_jobs jobs = plan_list_jobs(publisher->arena, publisher->plan);
    publish_prune(store, publisher->plan);
    if (!publish_entries(publisher, jobs, error) ||
        !store_copy(store, STORE_FILES, store, "files.csv", error) || !write_page(publisher, jobs, error) ||
        !write_grades(publisher, error))
        return error->status;
    size_t ungraded = print_totals(publisher);
    print_flags(publisher);
    if (gradebook && !gradebook_write(gradebook, store, publisher->marks, error))
        return error->status;
    if (!gradebook && file_exists(store_path(publisher->arena, store, GRADEBOOK_NAME)))
        printf("\n" GRADEBOOK_NAME " is from an earlier run. Give --gradebook to fill it in again.\n");
    printf("\nWrote grades.csv, %sindex.html, feedback/, sources/ and files.csv in %s\n",
           gradebook ? GRADEBOOK_NAME ", " : "", text_printable(publisher->arena, bytes_of(store->folder)));
    fflush(stdout);
    if (ungraded == 0)
        return EXIT_PASSED;
    error_machine(error,
                  "%zu submission%s got no grade. Mend the cause, leave out a rival file with --ignore, or "
                  "give a mark with --adjust",
                  ungraded, text_plural(ungraded));
    return EXIT_UNGRADED;
}

enum exit_status publish_batch(const struct store *store, const struct class_plan *plan,
                               const struct gradebook *gradebook, struct error *error)
{
    struct arena *arena = arena_new();
    struct publisher publisher = {arena, store, plan,
                                  ARENA_ARRAY(arena, struct mark, plan->student_count * plan->exercise_count),
                                  class_page_new(arena, plan)};
    enum exit_status status = publish_all(&publisher, gradebook, error);
    arena_free(arena);
    return status;
}
