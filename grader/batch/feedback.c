// feedback/STUDENT/EXERCISE.{txt,html,json} and sources/EXERCISE/STUDENT/.

#include "base/file.h"
#include "base/text.h"
#include "batch/publish.h"
#include "batch/table.h"
#include "report/report.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static void write_json(struct arena *arena, const struct report *report, struct buffer *out);

static const struct report_format formats[] = {
    {"txt", report_text}, {"html", report_html}, {"json", write_json}};

static void write_json(struct arena *arena, const struct report *report, struct buffer *out)
{
    json_t *json = result_to_json(report->results, false);
    // With no file, it is the stand-in for work that was not handed in.
    if (!report->results->file && report->results->verdict == VERDICT_FAILED)
        json_object_set_new(json, "status", json_string(mark_status_name(MARK_MISSING)));
    buffer_printf(out, "%s\n", json_format(arena, json, true).data);
}

static struct result as_handed_back(struct arena *arena, const struct class_plan *plan,
                                    const struct plan_entry *entry, const struct plan_exercise *exercise,
                                    const struct result *graded)
{
    struct mark mark = mark_make(arena, exercise, entry, graded);
    struct result result = {
        .exercise = exercise->name,
        .title = exercise->title,
        .max_score = exercise->max_score,
        .seed = plan->seed,
        .rubric_hash = exercise->rubric_hash,
    };
    struct strings notes = {0};
    if (graded)
        result = *graded;
    else if (entry->kind == CHOICE_MISSING)
        strings_add(arena, &notes, arena_printf(arena, "No answer to %s was handed in.", exercise->name));
    if (entry->lateness == LATENESS_LATE)
        strings_add(arena, &notes,
                    arena_printf(arena, "Handed in late%s%s.", entry->submitted_at ? ", at " : "",
                                 entry->submitted_at ? entry->submitted_at : ""));
    strings_extend(arena, &notes, mark.notes);
    strings_extend(arena, &notes, result.notes);
    result.notes = notes;
    result.score = mark.score;
    result.verdict = mark.status == MARK_PASSED     ? VERDICT_PASSED
                     : mark.status == MARK_UNGRADED ? VERDICT_UNGRADED
                                                    : VERDICT_FAILED;
    if (!graded && mark.status != MARK_MISSING)
        result.file = exercise->name;
    return result;
}

// No device ran it, so it has none of a report's usual parts.
static void write_notice(struct arena *arena, const struct result *result, struct buffer *out)
{
    if (result->verdict == VERDICT_UNGRADED)
        buffer_printf(out, "%s: not graded\n\n", result->exercise);
    else
        buffer_printf(out, "%s: %s / %s\n\n", result->exercise, table_format_number(arena, result->score),
                      table_format_number(arena, result->max_score));
    for (size_t i = 0; i < result->notes.count; i++)
        buffer_printf(out, "  %s\n", text_printable(arena, bytes_of(result->notes.items[i])));
}

bool publish_feedback(const struct store *store, const struct class_plan *plan, size_t student,
                      size_t exercise, const struct result *result, struct error *error)
{
    struct arena *arena = arena_new();
    struct result shown = as_handed_back(arena, plan, &plan->students[student].entries[exercise],
                                         &plan->exercises[exercise], result);
    struct report report = {.results = &shown, .count = 1, .style.unicode = true};
    bool written = true;
    for (size_t i = 0; written && i < COUNT_OF(formats); i++) {
        struct buffer text = {0};
        if (!result && formats[i].write == report_text)
            write_notice(arena, &shown, &text);
        else
            formats[i].write(arena, &report, &text);
        const char *name = arena_printf(arena, "feedback/%s/%s.%s", plan->students[student].folder,
                                        shown.exercise, formats[i].name);
        written = store_write(store, name, buffer_take(&text, arena), error);
    }
    arena_free(arena);
    return written;
}

// Whether the folder, a path under `top`, holds nothing but the submission's files.
static bool holds_only(struct arena *arena, const char *top, const char *folder,
                       const struct submission *submission)
{
    struct strings names;
    bool only = folder_list(arena, path_join(arena, top, folder), &names, NULL);
    for (size_t i = 0; only && i < names.count; i++) {
        const char *name = path_join(arena, folder, names.items[i]),
                   *as_folder = arena_printf(arena, "%s/", name);
        bool is_file = false, is_folder = false;
        for (size_t at = 0; at < submission->file_count; at++) {
            is_file |= strcmp(submission->files[at].name, name) == 0;
            is_folder |= starts_with(submission->files[at].name, as_folder);
        }
        only = is_file || (is_folder && holds_only(arena, top, name, submission));
    }
    return only;
}

bool publish_sources(const struct store *store, const struct class_plan *plan, size_t student,
                     size_t exercise, struct error *error)
{
    struct arena *arena = arena_new();
    const char *key = plan->students[student].entries[exercise].submission;
    const char *folder =
        arena_printf(arena, "sources/%s/%s", plan->exercises[exercise].name, plan->students[student].folder);
    struct submission submission = {0};
    bool written = !key || store_load_submission(arena, store, key, &submission, error);
    if (submission.refusal)
        submission.file_count = 0;
    if (submission.file_count == 0 || !holds_only(arena, store_path(arena, store, folder), "", &submission))
        folder_remove(store_path(arena, store, folder));
    for (size_t i = 0; written && i < submission.file_count; i++) {
        const struct source_file *file = &submission.files[i];
        // A name that this disk will not take must not end everyone's batch.
        written = store_write(store, path_join(arena, folder, file->name), file->content, error) ||
                  (errno != ENOSPC && errno != EDQUOT && errno != EFBIG && errno != EIO && errno != EACCES);
    }
    arena_free(arena);
    return written;
}

static int compare_name(const void *name, const void *item)
{
    return strcmp(name, *(const char *const *)item);
}

static bool is_among(struct strings sorted, const char *name)
{
    return sorted.count && bsearch(name, sorted.items, sorted.count, sizeof *sorted.items, compare_name);
}

// The instructor may keep files of their own among the feedback, so only a whole set of ours goes.
static void prune_feedback(const char *folder, struct strings exercises)
{
    struct arena *arena = arena_new();
    struct strings names;
    folder_list(arena, folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        const char *stem = path_stem(arena, names.items[i]);
        bool ours = !is_among(exercises, stem);
        for (size_t f = 0; ours && f < COUNT_OF(formats); f++)
            ours = is_among(names, arena_printf(arena, "%s.%s", stem, formats[f].name));
        for (size_t f = 0; ours && f < COUNT_OF(formats); f++)
            unlink(arena_printf(arena, "%s/%s.%s", folder, stem, formats[f].name));
    }
    rmdir(folder);
    arena_free(arena);
}

void publish_prune(const struct store *store, const struct class_plan *plan)
{
    struct arena *arena = arena_new();
    struct strings students = {0}, exercises = {0}, none = {0}, names, inner;
    for (size_t i = 0; i < plan->student_count; i++)
        if (plan->students[i].covered)
            strings_add(arena, &students, plan->students[i].folder);
    for (size_t i = 0; i < plan->exercise_count; i++)
        strings_add(arena, &exercises, plan->exercises[i].name);
    strings_sort(&students);
    strings_sort(&exercises);
    const char *feedback = store_path(arena, store, "feedback"),
               *sources = store_path(arena, store, "sources");
    folder_list(arena, feedback, &names, NULL);
    for (size_t i = 0; i < names.count; i++)
        prune_feedback(path_join(arena, feedback, names.items[i]),
                       is_among(students, names.items[i]) ? exercises : none);
    folder_list(arena, sources, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        const char *folder = path_join(arena, sources, names.items[i]);
        folder_list(arena, folder, &inner, NULL);
        for (size_t at = 0; at < inner.count; at++) {
            const char *path = path_join(arena, folder, inner.items[at]);
            if ((!is_among(exercises, names.items[i]) || !is_among(students, inner.items[at])) &&
                folder_exists(path))
                folder_remove(path);
        }
        rmdir(folder);
    }
    arena_free(arena);
}
