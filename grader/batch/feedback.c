// feedback/STUDENT/EXERCISE.{txt,html,json}, feedback.zip and sources/EXERCISE/STUDENT/.

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "batch/publish.h"
#include "batch/table.h"
#include "intake/archive.h"
#include "report/report.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const formats[] = {"txt", "html", "json"};

static struct result as_handed_back(struct arena *arena, const struct class_plan *plan, size_t student,
                                    size_t exercise, const struct result *graded, enum mark_status *status)
{
    const struct plan_entry *entry = &plan->students[student].entries[exercise];
    const struct plan_exercise *about = &plan->exercises[exercise];
    struct result result = {
        .exercise = about->name,
        .title = about->title,
        .max_score = about->max_score,
        .seed = plan->seed,
        .rubric_hash = about->rubric_hash,
    };
    struct mark mark = mark_make(arena, plan, student, exercise, graded, &result);
    struct strings notes = {0};
    if (entry->kind == CHOICE_MISSING)
        strings_add(arena, &notes, arena_printf(arena, "No answer to %s was handed in.", about->name));
    if (entry->lateness == LATENESS_LATE)
        strings_add(arena, &notes,
                    arena_printf(arena, "Handed in late%s%s.", entry->submitted_at ? ", at " : "",
                                 entry->submitted_at ? entry->submitted_at : ""));
    strings_extend(arena, &notes, mark.notes);
    strings_extend(arena, &notes, result.notes);
    result.notes = notes;
    if (mark_has_number(&mark)) {
        result.score = mark.score;
        result.verdict = mark.status == MARK_PASSED ? VERDICT_PASSED : VERDICT_FAILED;
        result.incomplete = false;
        result.reason = NULL;
    } else if (!graded || mark.status == MARK_EXCUSED) {
        result.verdict = VERDICT_UNGRADED;
    }
    if (!graded && mark.status != MARK_MISSING)
        result.file = about->name;
    *status = mark.status;
    return result;
}

// No device ran it, or its result does not count, so it has none of a report's usual parts.
static void write_notice(struct arena *arena, const struct result *result, enum mark_status status,
                         struct buffer *out)
{
    if (result->verdict == VERDICT_UNGRADED)
        buffer_printf(out, "%s: %s\n\n", result->exercise, status == MARK_EXCUSED ? "excused" : "not graded");
    else
        buffer_printf(out, "%s: %s / %s\n\n", result->exercise, table_format_number(arena, result->score),
                      table_format_number(arena, result->max_score));
    for (size_t i = 0; i < result->notes.count; i++)
        buffer_printf(out, "  %s\n", text_printable(arena, bytes_of(result->notes.items[i])));
}

static const char *feedback_name(struct arena *arena, const struct class_plan *plan, size_t student,
                                 size_t exercise, const char *format)
{
    return arena_printf(arena, "feedback/%s/%s.%s", plan->students[student].folder,
                        plan->exercises[exercise].name, format);
}

bool publish_feedback(const struct store *store, const struct class_plan *plan, size_t student,
                      size_t exercise, const struct result *result, struct error *error)
{
    struct arena *arena = arena_new();
    enum mark_status status;
    struct result shown = as_handed_back(arena, plan, student, exercise, result, &status);
    struct report report = {.results = &shown, .count = 1, .style.unicode = true};
    struct buffer text = {0}, html = {0};
    if (result && status != MARK_EXCUSED)
        report_text(arena, &report, &text);
    else
        write_notice(arena, &shown, status, &text);
    report_html(arena, &report, &html);
    json_t *json = result_to_json(&shown, false);
    json_object_set_new(json, "status", json_string(mark_status_name(status)));
    struct bytes contents[COUNT_OF(formats)] = {
        buffer_take(&text, arena), buffer_take(&html, arena),
        bytes_of(arena_printf(arena, "%s\n", json_format(arena, json, true).data))};
    bool written = true;
    for (size_t i = 0; written && i < COUNT_OF(formats); i++)
        written =
            store_write(store, feedback_name(arena, plan, student, exercise, formats[i]), contents[i], error);
    arena_free(arena);
    return written;
}

bool publish_feedback_zip(const struct store *store, const struct class_plan *plan, const struct mark *marks,
                          size_t *count, struct error *error)
{
    struct arena *arena = arena_new();
    struct map *taken = map_new(arena);
    struct source_file *files = NULL;
    bool written = true;
    *count = 0;
    for (size_t i = 0; i < plan->student_count; i++) {
        for (size_t e = 0; written && plan->students[i].covered && e < plan->exercise_count; e++) {
            const char *prefix = plan->students[i].entries[e].feedback_prefix;
            if (!prefix || !path_inside(arena, prefix) ||
                (plan->exercises[e].is_stray && mark_of(plan, marks, i, e)->status == MARK_MISSING))
                continue;
            // It ends in a word of ours, since Canvas drops a file whose last word begins with "link".
            const char *name = arena_printf(arena, "%s%s_feedback.txt", prefix, plan->exercises[e].name);
            void **slot = map_slot(taken, bytes_of(name));
            if (*slot)
                continue;
            *slot = taken;
            struct source_file *file = ARENA_PUSH(arena, files, *count);
            file->name = name;
            written = file_read(arena, store_path(arena, store, feedback_name(arena, plan, i, e, "txt")), GIB,
                                &file->content, error);
        }
    }
    struct bytes zip;
    written = written && (*count == 0 || (archive_pack(arena, files, *count, ARCHIVE_ZIP, &zip, error) &&
                                          store_write(store, "feedback.zip", zip, error)));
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
            ours = is_among(names, arena_printf(arena, "%s.%s", stem, formats[f]));
        for (size_t f = 0; ours && f < COUNT_OF(formats); f++)
            unlink(arena_printf(arena, "%s/%s.%s", folder, stem, formats[f]));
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
