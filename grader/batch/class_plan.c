#include "batch/class_plan.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/install.h"
#include "base/map.h"
#include "base/text.h"
#include "batch/deadlines.h"
#include "batch/table.h"
#include "intake/naming.h"
#include "rubric/rubric.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_FOLDER_NAME = 100,
    LONGEST_QUOTED = 200,
    MOST_UNOWNED_NAMED = 10,
    STRAY_RATIO = 10,   // an exercise is stray if another is this many times as common
    MOST_ATTEMPTS = 20, // the latest, and then only the latest on time
};

struct planner {
    struct arena *arena;   // the plan's
    struct arena *scratch; // the download's
    const struct plan_request *request;
    struct store *store;
    struct class_plan *plan;
    struct download download;
    struct wanted_exercise *wanted;
    struct roster roster;
    struct moment *dues; // by student, and then by exercise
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
    *exercise = (struct plan_exercise){rubric->name, rubric->title, rubric->hash, .rubric = rubric};
    for (const struct check *check = rubric->checks; check < rubric->checks + rubric->check_count; check++) {
        if (check->deferred)
            continue;
        exercise->max_score += check->points;
        *ARENA_PUSH(arena, exercise->checks, exercise->check_count) =
            (struct plan_check){check->name, check->points, check->kind->by_hand};
    }
    return true;
}

void plan_warn(struct arena *arena, struct class_plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    if (!strings_contain(plan->warnings, text))
        strings_add(arena, &plan->warnings, text);
}

bool plan_find_exercise(const struct class_plan *plan, struct strings course, const char *text,
                        const char *path, size_t line, size_t *exercise, struct error *error)
{
    struct arena *arena = arena_new();
    const char *squashed = person_squash(arena, ends_with(text, ".cu") ? path_stem(arena, text) : text);
    struct strings names = {0};
    size_t assigned = 0, last_assigned = 0;
    *exercise = plan->exercise_count;
    for (size_t e = 0; e < plan->exercise_count; e++) {
        strings_add(arena, &names, plan->exercises[e].name);
        if (strcmp(text, names.items[e]) == 0 ||
            (*exercise == plan->exercise_count &&
             strcmp(squashed, person_squash(arena, names.items[e])) == 0))
            *exercise = e;
        if (!plan->exercises[e].is_stray)
            assigned++, last_assigned = e;
    }
    if (!*text && assigned == 1)
        *exercise = last_assigned;
    bool known = *exercise < plan->exercise_count;
    for (size_t i = 0; !known && i < course.count; i++)
        known = strcmp(squashed, person_squash(arena, course.items[i])) == 0;
    if (!known)
        error_usage(error, "%s:%zu: '%s' is not one of this batch's exercises: %s", path, line,
                    text_excerpt(arena, bytes_of(text), LONGEST_QUOTED), strings_join(arena, names, ", "));
    arena_free(arena);
    return known;
}

// Sources that are named after no exercise are for the one that names the download, or for the course's only
// one.
static void count_unnamed(const struct planner *planner, struct survey *survey)
{
    const struct download *download = &planner->download;
    struct strings known = download->options.exercises;
    const char *named = known.count == 1 ? known.items[0] : NULL;
    size_t offset, at = 0;
    if (!named)
        named = naming_exercise_within(known, path_name(planner->plan->download), &offset);
    if (!named && survey->count == 0 && download->students[0]->files.count)
        named = naming_exercise_within(known, download->students[0]->files.items[0]->path, &offset);
    if (!named || (survey->count && survey->unnamed == 0))
        return;
    while (at < survey->count && strcmp(survey->handed_in[at].name, named) != 0)
        at++;
    if (at == survey->count)
        ARENA_PUSH(planner->scratch, survey->handed_in, survey->count)->name = named;
    survey->handed_in[at].students += survey->unnamed;
}

static bool is_stray(struct survey survey, const char *exercise)
{
    size_t own = 0, most = 0;
    for (const struct exercise_count *count = survey.handed_in;
         count && count < survey.handed_in + survey.count; count++) {
        own = strcmp(count->name, exercise) == 0 ? count->students : own;
        most = count->students > most ? count->students : most;
    }
    return own < most && (own == 1 || STRAY_RATIO * own <= most);
}

static bool add_exercises(struct planner *planner, struct strings names, struct survey survey,
                          struct error *error)
{
    struct class_plan *plan = planner->plan;
    const char *course = planner->request->settings->course;
    size_t assigned = 0;
    strings_sort(&names);
    for (size_t i = 0; i < names.count; i++) {
        struct plan_exercise exercise;
        if (i > 0 && strcmp(names.items[i], names.items[i - 1]) == 0)
            continue;
        if (!plan_load_rubric(planner->arena, course, names.items[i], &exercise, error))
            return false;
        exercise.is_stray = is_stray(survey, names.items[i]);
        assigned += !exercise.is_stray;
        *ARENA_PUSH(planner->arena, plan->exercises, plan->exercise_count) = exercise;
    }
    planner->wanted = ARENA_ARRAY(planner->scratch, struct wanted_exercise, plan->exercise_count);
    for (size_t i = 0; i < plan->exercise_count; i++) {
        const struct rubric *rubric = plan->exercises[i].rubric;
        planner->wanted[i] = (struct wanted_exercise){
            .name = rubric->name,
            .main_file = rubric->main_file,
            .rules = &rubric->submit_rules,
            .is_the_only_one = assigned == 1 && !plan->exercises[i].is_stray,
        };
    }
    return true;
}

static bool open_download(struct planner *planner, struct error *error)
{
    const struct plan_request *request = planner->request;
    const char *path = request->download.path;
    if (!add_exercises(planner, request->exercises, (struct survey){0}, error) ||
        !download_open(planner->scratch, &request->download, &planner->download, error))
        return false;
    if (planner->download.student_count == 0)
        return error_usage(error,
                           "%s holds no student's work. It should hold a folder, an archive or a file named "
                           "after each student, or be a download from " PLATFORM_NAMES,
                           path);
    planner->plan->layout = planner->download.layout;
    struct survey survey = survey_download(planner->scratch, &planner->download, request->settings->course);
    if (request->exercises.count)
        return true;
    count_unnamed(planner, &survey);
    struct strings names = {0};
    for (size_t i = 0; i < survey.count; i++)
        strings_add(planner->scratch, &names, survey.handed_in[i].name);
    if (names.count == 0)
        return error_usage(
            error,
            "no file in %s is named after an exercise of %s; say which one this is with --exercise NAME",
            path, request->settings->course);
    return add_exercises(planner, names, survey, error);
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

static bool plan_attempt(const struct planner *planner, size_t student, const struct wanted_exercise *wanted,
                         const struct moment *due, struct plan_entry *entry, struct error *error)
{
    struct arena *arena = planner->arena, *brief = arena_new();
    struct choice choice;
    choice_make(brief, planner->scratch, &planner->download, planner->roster.members[student].student, wanted,
                &choice);
    *entry = (struct plan_entry){
        .kind = choice.kind,
        .path = arena_strdup(arena, choice.path),
        .lateness = choice.lateness,
        .flagged = choice.flagged,
        .is_starter = choice.is_starter,
        .may_be_misnamed = choice.may_be_misnamed,
    };
    for (size_t i = 0; i < choice.notes.count; i++)
        strings_add(arena, &entry->notes, arena_strdup(arena, choice.notes.items[i]));
    if (choice.hand_in) {
        entry->feedback_prefix = arena_strdup(arena, choice.hand_in->feedback_prefix);
        deadlines_date_entry(arena, planner->request, choice.hand_in, due, entry);
    }
    bool stored = true;
    if (choice.kind == CHOICE_MADE) {
        read_unmarked_utf16(brief, planner->plan->encodings, &choice);
        struct bytes packed = store_pack_submission(brief, &choice.submission);
        entry->submission = hash_of(arena, packed);
        stored = !planner->plan->students[student].covered ||
                 store_write(planner->store, store_submission_name(brief, entry->submission), packed, error);
    }
    arena_free(brief);
    return stored;
}

static bool plan_entry(const struct planner *planner, size_t student, size_t exercise, struct error *error)
{
    const struct class_plan *plan = planner->plan;
    const struct student *work = planner->roster.members[student].student;
    struct plan_entry *entry = &plan->students[student].entries[exercise];
    const struct moment *due = &planner->dues[student * plan->exercise_count + exercise];
    struct moment last_on_time = {.seconds = due->seconds + planner->request->grace};
    struct wanted_exercise wanted = planner->wanted[exercise];
    wanted.due = *due->text ? &last_on_time : NULL;
    struct hand_ins attempts = {0};
    if (plan->late_penalty > 0)
        attempts = choice_attempts(planner->scratch, &planner->download, work, &wanted);
    wanted.only = attempts.count > 1 ? attempts.items[0] : NULL;
    bool stored = plan_attempt(planner, student, &wanted, due, entry, error);
    bool has_one_on_time = entry->lateness != LATENESS_LATE;
    for (size_t i = 1; stored && i < attempts.count; i++) {
        bool on_time = choice_lateness(wanted.only = attempts.items[i], wanted.due) != LATENESS_LATE;
        if (i < MOST_ATTEMPTS || (on_time && !has_one_on_time))
            stored = plan_attempt(planner, student, &wanted, due,
                                  ARENA_PUSH(planner->arena, entry->others, entry->other_count), error);
        has_one_on_time |= on_time;
    }
    for (size_t i = 0; !entry->feedback_prefix && i < work->files.count; i++)
        entry->feedback_prefix = arena_strdup(planner->arena, work->files.items[i]->hand_in->feedback_prefix);
    // A member's own marks must not go back to the whole group.
    if (planner->roster.members[student].has_listed_group &&
        strcmp(work->person.name, plan->people[student].name) != 0)
        entry->feedback_prefix = NULL;
    return stored;
}

static bool add_students(struct planner *planner, struct error *error)
{
    struct class_plan *plan = planner->plan;
    struct roster *roster = &planner->roster;
    if (!roster_make(planner->arena, &planner->download, planner->request->roster, roster, &plan->warnings,
                     error))
        return false;
    plan->student_count = roster->count;
    plan->people = ARENA_ARRAY(planner->arena, struct person, roster->count);
    plan->students = ARENA_ARRAY(planner->arena, struct plan_student, roster->count);
    // Only those who handed in are dealt round, so that the shards come out even.
    for (size_t i = 0, dealt = 0; i < roster->count; i++) {
        const struct member *member = &roster->members[i];
        struct shard shard = planner->request->shard;
        plan->people[i] = member->person;
        plan->students[i] = (struct plan_student){
            .covered = (member->student ? dealt++ : i) % shard.count == shard.number - 1,
            .unlisted = member->unlisted,
            .is_group = member->student && member->student->is_group,
            .has_listed_group = member->has_listed_group,
            .entries = ARENA_ARRAY(planner->arena, struct plan_entry, plan->exercise_count),
        };
    }
    if (!(planner->dues =
              deadlines_read(planner->arena, planner->scratch, planner->request, roster, plan, error)))
        return false;
    for (size_t i = 0; i < roster->count; i++)
        for (size_t e = 0; roster->members[i].student && e < plan->exercise_count; e++)
            if (!plan_entry(planner, i, e, error))
                return false;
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

static void name_record(const struct planner *planner, const struct plan_exercise *exercise,
                        struct plan_entry *entry)
{
    for (size_t i = 0; i < entry->other_count; i++)
        name_record(planner, exercise, &entry->others[i]);
    if (!entry->submission)
        return;
    struct hash hash;
    hash_start(&hash);
    hash_string(&hash, entry->submission);
    hash_string(&hash, exercise->name);
    hash_string(&hash, exercise->rubric_hash);
    hash_string(&hash, planner->plan->options);
    hash_number(&hash, planner->plan->seed);
    entry->record = hash_finish(&hash, planner->arena);
}

static const char *why_not_graded(const struct download_file *file)
{
    if (file->reason)
        return file->reason;
    return naming_is_code(file->name) ? "is not part of an answer to the exercises graded"
                                      : "is not CUDA source";
}

static bool is_unowned_work(const struct download *download, const struct download_file *file)
{
    if (file->owner || naming_is_litter(file->path) || strcmp(why_not_graded(file), IGNORED_ON_REQUEST) == 0)
        return false;
    // Beside folders that were laid out by hand, an archive is often the one that they came from.
    return naming_source_suffix(file->path) || (download->layout && naming_archive_suffix(file->path) &&
                                                strcmp(why_not_graded(file), IGNORED_AS_NOBODYS) == 0);
}

static bool account_for_files(const struct planner *planner, struct error *error)
{
    const struct download *download = &planner->download;
    struct store_stream stream;
    store_stream_open(planner->scratch, planner->store, STORE_FILES, &stream);
    buffer_add_string(&stream.pending, "file,student,status,exercise,reason\n");
    struct class_plan *plan = planner->plan;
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
        if (is_unowned_work(download, file) && plan->unowned_count++ < MOST_UNOWNED_NAMED)
            plan_warn(planner->arena, plan, "%s was not graded: it %s.",
                      text_excerpt(planner->scratch, bytes_of(file->path), LONGEST_QUOTED),
                      why_not_graded(file));
    }
    if (plan->unowned_count > MOST_UNOWNED_NAMED)
        plan_warn(planner->arena, plan, "files.csv lists %zu more such sources.",
                  plan->unowned_count - MOST_UNOWNED_NAMED);
    return store_stream_close(&stream, error);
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
        .late_penalty = request->late_penalty,
        .encodings = request->download.encodings,
        .options = plan_options(arena, request->settings),
    };
    struct planner planner = {arena, arena_new(), request, store, plan, .wanted = NULL};
    bool made =
        open_download(&planner, error) && add_students(&planner, error) && account_for_files(&planner, error);
    if (made) {
        name_folders(&planner);
        plan->seed = choose_seed(&planner);
        for (size_t i = 0; i < plan->student_count; i++)
            for (size_t e = 0; e < plan->exercise_count; e++)
                name_record(&planner, &plan->exercises[e], &plan->students[i].entries[e]);
    }
    arena_free(planner.scratch);
    return made;
}

static int compare_jobs(const void *a, const void *b)
{
    return strcmp(((const struct plan_job *)a)->record, ((const struct plan_job *)b)->record);
}

static void add_job(struct arena *arena, struct plan_jobs *jobs, struct map *by_record, size_t student,
                    size_t exercise, const struct plan_entry *entry)
{
    for (size_t i = 0; i < entry->other_count; i++)
        add_job(arena, jobs, by_record, student, exercise, &entry->others[i]);
    if (!entry->record)
        return;
    struct plan_job *job = map_find(by_record, bytes_of(entry->record));
    if (!job) {
        *map_slot(by_record, bytes_of(entry->record)) = job = &jobs->items[jobs->count++];
        *job = (struct plan_job){entry->record, entry->submission, .exercise = exercise};
    }
    if (job->student_count == 0 || job->students[job->student_count - 1] != student)
        *ARENA_PUSH(arena, job->students, job->student_count) = student;
}

struct plan_jobs plan_list_jobs(struct arena *arena, const struct class_plan *plan)
{
    size_t most = 0;
    for (size_t i = 0; i < plan->student_count; i++)
        for (size_t e = 0; e < plan->exercise_count; e++)
            most += 1 + plan->students[i].entries[e].other_count;
    struct plan_jobs jobs = {ARENA_ARRAY(arena, struct plan_job, most), 0};
    struct map *by_record = map_new(arena);
    for (size_t i = 0; i < plan->student_count; i++)
        for (size_t e = 0; plan->students[i].covered && e < plan->exercise_count; e++)
            add_job(arena, &jobs, by_record, i, e, &plan->students[i].entries[e]);
    qsort(jobs.items, jobs.count, sizeof *jobs.items, compare_jobs);
    return jobs;
}
