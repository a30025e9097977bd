#include "batch/class_plan.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/install.h"
#include "base/map.h"
#include "base/text.h"
#include "batch/roster.h"
#include "batch/table.h"
#include "intake/naming.h"
#include "rubric/rubric.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_FOLDER_NAME = 100,
    LONGEST_QUOTED = 200,
    MOST_STRAYS_NAMED = 10,
};

struct planner {
    struct arena *arena;   // the plan's
    struct arena *scratch; // the download's
    const struct plan_request *request;
    struct store *store;
    struct class_plan *plan;
    struct download download;
    struct wanted_exercise *wanted;
};

bool plan_load_rubric(struct arena *arena, const char *course, const char *name,
                      struct plan_exercise *exercise, struct error *error)
{
    const char *mistakes = NULL;
    const struct rubric *rubric = rubric_load_named(arena, course, name, &mistakes);
    if (!rubric) {
        fputs(mistakes, stderr);
        return error_usage(error, "cannot grade %s", name);
    }
    *exercise = (struct plan_exercise){rubric->name, rubric->title, rubric->hash, 0, rubric};
    for (size_t i = 0; i < rubric->check_count; i++)
        exercise->max_score += rubric->checks[i].deferred ? 0 : rubric->checks[i].points;
    return true;
}

// Where no file is named after an exercise, the download itself may be, or the course may have only one.
static struct strings exercises_handed_in(const struct planner *planner, struct strings names)
{
    const struct download *download = &planner->download;
    struct strings known = download->options.exercises;
    const char *named = known.count == 1 ? known.items[0] : NULL;
    size_t offset;
    if (!named)
        named = naming_exercise_within(known, path_name(planner->plan->download), &offset);
    if (!named && download->students[0]->files.count)
        named = naming_exercise_within(known, download->students[0]->files.items[0]->path, &offset);
    if (names.count == 0 && named)
        strings_add(planner->scratch, &names, named);
    return names;
}

static bool add_exercises(struct planner *planner, struct strings names, struct error *error)
{
    struct class_plan *plan = planner->plan;
    const char *course = planner->request->settings->course;
    strings_sort(&names);
    for (size_t i = 0; i < names.count; i++) {
        struct plan_exercise exercise;
        if (i > 0 && strcmp(names.items[i], names.items[i - 1]) == 0)
            continue;
        if (!plan_load_rubric(planner->arena, course, names.items[i], &exercise, error))
            return false;
        *ARENA_PUSH(planner->arena, plan->exercises, plan->exercise_count) = exercise;
    }
    planner->wanted = ARENA_ARRAY(planner->scratch, struct wanted_exercise, plan->exercise_count);
    for (size_t i = 0; i < plan->exercise_count; i++) {
        const struct rubric *rubric = plan->exercises[i].rubric;
        planner->wanted[i] = (struct wanted_exercise){
            .name = rubric->name,
            .main_file = rubric->main_file,
            .submit = rubric->submit,
            .is_the_only_one = plan->exercise_count == 1,
            .due = planner->request->due,
        };
    }
    return true;
}

static bool open_download(struct planner *planner, struct error *error)
{
    const struct plan_request *request = planner->request;
    const char *path = request->download.path;
    if (!add_exercises(planner, request->exercises, error) ||
        !download_open(planner->scratch, &request->download, &planner->download, error))
        return false;
    if (planner->download.student_count == 0)
        return error_usage(
            error,
            "%s holds no student's work. It should hold a folder, an archive or a file named after "
            "each student, or be a download from Canvas, Moodle, Blackboard or Gradescope",
            path);
    struct strings found = survey_download(planner->scratch, &planner->download, request->settings->course);
    if (request->exercises.count == 0 && !add_exercises(planner, exercises_handed_in(planner, found), error))
        return false;
    if (planner->plan->exercise_count == 0)
        return error_usage(
            error,
            "no file in %s is named after an exercise of %s; say which one this is with --exercise NAME",
            path, request->settings->course);
    planner->plan->layout = planner->download.layout;
    return true;
}

// Without --encoding such a source only loses its NULs, which spoils what is not ASCII.
static void read_unmarked_utf16(struct arena *arena, struct encodings *encodings, struct choice *choice)
{
    for (size_t i = 0; !choice->submission.refusal && i < choice->submission.file_count; i++) {
        struct source_file *file = &choice->submission.files[i];
        struct bytes text = text_to_utf8(arena, file->content, "UTF-8").text;
        if (naming_is_code(file->name) && memchr(text.data, '\0', text.size))
            file->content = encodings_read(arena, encodings, text, choice->path).text;
    }
}

static bool plan_entry(const struct planner *planner, const struct student *student, size_t exercise,
                       bool covered, struct plan_entry *entry, struct error *error)
{
    struct arena *arena = planner->arena, *brief = arena_new();
    struct choice choice;
    choice_make(brief, planner->scratch, &planner->download, student, &planner->wanted[exercise], &choice);
    *entry = (struct plan_entry){
        .kind = choice.kind,
        .path = arena_strdup(arena, choice.path),
        .submitted_at = arena_strdup(arena, choice.submitted_at),
        .lateness = choice.lateness,
        .flagged = choice.flagged,
    };
    for (size_t i = 0; i < choice.notes.count; i++)
        strings_add(arena, &entry->notes, arena_strdup(arena, choice.notes.items[i]));
    bool stored = true;
    if (choice.kind == CHOICE_MADE) {
        read_unmarked_utf16(brief, planner->plan->encodings, &choice);
        struct bytes packed = store_pack_submission(brief, &choice.submission);
        entry->submission = hash_of(arena, packed);
        stored = !covered ||
                 store_write(planner->store, store_submission_name(brief, entry->submission), packed, error);
    }
    arena_free(brief);
    return stored;
}

static bool add_students(struct planner *planner, struct error *error)
{
    struct class_plan *plan = planner->plan;
    struct roster roster;
    if (!roster_make(planner->arena, &planner->download, planner->request->roster, &roster, &plan->warnings,
                     error))
        return false;
    plan->student_count = roster.count;
    plan->people = ARENA_ARRAY(planner->arena, struct person, roster.count);
    plan->students = ARENA_ARRAY(planner->arena, struct plan_student, roster.count);
    // Only those who handed in are dealt round, so that the shards come out even.
    for (size_t i = 0, dealt = 0; i < roster.count; i++) {
        const struct member *member = &roster.members[i];
        struct plan_student *student = &plan->students[i];
        struct shard shard = planner->request->shard;
        plan->people[i] = member->person;
        student->unlisted = member->unlisted;
        student->covered = (member->student ? dealt++ : i) % shard.count == shard.number - 1;
        student->entries = ARENA_ARRAY(planner->arena, struct plan_entry, plan->exercise_count);
        for (size_t e = 0; member->student && e < plan->exercise_count; e++)
            if (!plan_entry(planner, member->student, e, student->covered, &student->entries[e], error))
                return false;
    }
    return true;
}

static char *safe_folder_name(struct arena *arena, const char *name)
{
    struct bytes start = text_cut(bytes_of(name), LONGEST_FOLDER_NAME);
    char *safe = arena_strndup(arena, start.data, start.size);
    for (char *at = safe; *at; at++) {
        bool at_edge = at == safe || at[1] == '\0';
        if (!isalnum((unsigned char)*at) && (unsigned char)*at < 0x80 &&
            !strchr(at_edge ? "_)" : " ._-@+,()", *at))
            *at = '_';
    }
    return safe;
}

// Some disks ignore case, so names that differ only in that get a mark each.
static void name_folders(const struct planner *planner)
{
    const struct class_plan *plan = planner->plan;
    struct map *firsts = map_new(planner->scratch);
    bool *clashes = ARENA_ARRAY(planner->scratch, bool, plan->student_count);
    for (size_t i = 0; i < plan->student_count; i++) {
        plan->students[i].folder = safe_folder_name(planner->arena, plan->people[i].name);
        void **first = map_slot(firsts, bytes_of(text_fold(planner->scratch, plan->students[i].folder)));
        if (*first)
            *(bool *)*first = clashes[i] = true;
        *first = &clashes[i];
    }
    for (size_t i = 0; i < plan->student_count; i++)
        if (clashes[i])
            plan->students[i].folder =
                arena_printf(planner->arena, "%s~%.10s", plan->students[i].folder,
                             hash_of(planner->scratch, bytes_of(plan->people[i].name)));
}

// Shards that never meet agree on a seed that is made from the class's work, which no one student knows.
static uint32_t choose_seed(const struct planner *planner)
{
    const struct class_plan *plan = planner->plan;
    if (planner->request->settings->seed_given)
        return planner->request->settings->seed;
    if (planner->store->has_seed)
        return planner->store->seed;
    struct hash hash;
    hash_start(&hash);
    for (size_t i = 0; i < plan->student_count; i++)
        for (size_t e = 0; e < plan->exercise_count; e++)
            if (plan->students[i].entries[e].submission)
                hash_string(&hash, plan->students[i].entries[e].submission);
    char *digits = hash_finish(&hash, planner->scratch);
    digits[8] = '\0';
    return (uint32_t)strtoul(digits, NULL, 16) & INT32_MAX;
}

static void name_records(const struct planner *planner)
{
    const struct class_plan *plan = planner->plan;
    for (size_t i = 0; i < plan->student_count; i++) {
        for (size_t e = 0; e < plan->exercise_count; e++) {
            struct plan_entry *entry = &plan->students[i].entries[e];
            if (!entry->submission)
                continue;
            struct hash hash;
            hash_start(&hash);
            hash_string(&hash, entry->submission);
            hash_string(&hash, plan->exercises[e].name);
            hash_string(&hash, plan->exercises[e].rubric_hash);
            hash_string(&hash, plan->options);
            hash_number(&hash, plan->seed);
            entry->record = hash_finish(&hash, planner->arena);
        }
    }
}

static const char *why_not_graded(const struct download_file *file)
{
    if (file->reason)
        return file->reason;
    return naming_is_code(file->name) ? "is not part of an answer to the exercises graded"
                                      : "is not CUDA source";
}

static void warn(const struct planner *planner, const char *text)
{
    strings_add(planner->arena, &planner->plan->warnings, text);
}

static bool account_for_files(const struct planner *planner, struct error *error)
{
    const struct download *download = &planner->download;
    struct store_stream stream;
    store_stream_open(planner->scratch, planner->store, STORE_FILES, &stream);
    buffer_add_string(&stream.pending, "file,student,status,exercise,reason\n");
    size_t strays = 0;
    for (size_t i = 0; i < download->files.count; i++) {
        const struct download_file *file = download->files.items[i];
        if (file->state == FILE_FOLDER || (i > 0 && ends_with(file->path, "/") &&
                                           strcmp(file->path, download->files.items[i - 1]->path) == 0))
            continue;
        const char *cells[] = {
            file->path,
            file->owner ? file->owner->person.name : NULL,
            file->graded_as               ? "graded"
            : file->state == FILE_REFUSED ? "refused"
                                          : "ignored",
            file->graded_as,
            file->graded_as ? NULL : why_not_graded(file),
        };
        table_write_row(&stream.pending, cells, COUNT_OF(cells));
        store_stream_flush(&stream);
        if (!file->owner && !naming_is_litter(file->path) && naming_source_suffix(file->path) &&
            strays++ < MOST_STRAYS_NAMED)
            warn(planner, arena_printf(planner->arena, "%s was not graded: it %s.",
                                       text_excerpt(planner->scratch, bytes_of(file->path), LONGEST_QUOTED),
                                       cells[4]));
    }
    if (strays > MOST_STRAYS_NAMED)
        warn(planner, arena_printf(planner->arena, "files.csv lists %zu more such sources.",
                                   strays - MOST_STRAYS_NAMED));
    return store_stream_close(&stream, error);
}

static void check_deadline(const struct planner *planner)
{
    bool timed = false;
    for (size_t i = 0; i < planner->download.files.count; i++) {
        const struct hand_in *hand_in = planner->download.files.items[i]->hand_in;
        timed |= hand_in && *hand_in->at.text;
    }
    if (planner->request->due && !timed)
        warn(planner, planner->download.pools_uploads
                          ? "The download gives no times, so its own LATE marks stand in for --due."
                          : "The download does not say when anything was handed in, so --due has no effect.");
}

const char *plan_options(struct arena *arena, const struct settings *settings)
{
    return arena_printf(arena, "warpgrade " WARPGRADE_VERSION " (%s), device %s, profile %s%s",
                        install_build_id(), device_kind_name(settings->device), settings->profile,
                        settings->timeout > 0 ? arena_printf(arena, ", timeout %g s", settings->timeout)
                                              : "");
}

struct encodings *plan_encodings(struct arena *arena, const struct class_plan *earlier, const char *given)
{
    struct encodings *encodings = ARENA_NEW(arena, struct encodings);
    *encodings =
        (struct encodings){arena, given, .earlier = earlier ? earlier->encodings->used : (struct strings){0}};
    for (size_t i = 0; earlier && i < earlier->student_count; i++) {
        strings_add(arena, &encodings->earlier_names, earlier->people[i].name);
        strings_extend(arena, &encodings->earlier_names, earlier->people[i].aliases);
    }
    return encodings;
}

bool plan_from_download(struct arena *arena, const struct plan_request *request, struct store *store,
                        struct class_plan *plan, struct error *error)
{
    const char *real_path = path_real(arena, request->download.path);
    *plan = (struct class_plan){
        .download = real_path ? real_path : request->download.path,
        .due = request->due ? arena_strdup(arena, request->due->text) : NULL,
        .encodings = request->download.encodings,
        .options = plan_options(arena, request->settings),
    };
    struct planner planner = {arena, arena_new(), request, store, plan, .wanted = NULL};
    bool made =
        open_download(&planner, error) && add_students(&planner, error) && account_for_files(&planner, error);
    if (made) {
        check_deadline(&planner);
        name_folders(&planner);
        plan->seed = choose_seed(&planner);
        name_records(&planner);
    }
    arena_free(planner.scratch);
    return made;
}

static int compare_jobs(const void *a, const void *b)
{
    return strcmp(((const struct plan_job *)a)->record, ((const struct plan_job *)b)->record);
}

struct plan_jobs plan_list_jobs(struct arena *arena, const struct class_plan *plan)
{
    struct plan_jobs jobs = {ARENA_ARRAY(arena, struct plan_job, plan->student_count * plan->exercise_count),
                             0};
    struct map *by_record = map_new(arena);
    for (size_t i = 0; i < plan->student_count; i++) {
        for (size_t e = 0; plan->students[i].covered && e < plan->exercise_count; e++) {
            const struct plan_entry *entry = &plan->students[i].entries[e];
            if (!entry->record)
                continue;
            struct plan_job *job = map_find(by_record, bytes_of(entry->record));
            if (!job) {
                *map_slot(by_record, bytes_of(entry->record)) = job = &jobs.items[jobs.count++];
                *job = (struct plan_job){entry->record, entry->submission, .exercise = e};
            }
            *ARENA_PUSH(arena, job->students, job->student_count) = i;
        }
    }
    qsort(jobs.items, jobs.count, sizeof *jobs.items, compare_jobs);
    return jobs;
}
