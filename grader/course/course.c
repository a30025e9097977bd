#include "course/course.h"

#include "base/file.h"
#include "base/install.h"
#include "base/shell.h"
#include "base/text.h"
#include "cxx/gather.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int compare_exercises(const void *left, const void *right)
{
    const struct exercise *a = left, *b = right;
    return a->order != b->order ? (a->order < b->order ? -1 : 1) : strcmp(a->name, b->name);
}

static const char *run_together(struct arena *arena, const char *name)
{
    char *folded = text_fold(arena, name), *end = folded;
    for (const char *at = folded; *at; at++)
        if (!strchr(" -_", *at))
            *end++ = *at;
    *end = '\0';
    return folded;
}

// warp_ids_2blocks_final.cu holds two names, but the longer holds the other.
const char *course_name_within(struct arena *arena, struct strings names, const char *file_name)
{
    const char *file = run_together(arena, path_stem(arena, file_name)), *found = NULL;
    struct strings held = {0};
    for (size_t i = 0; i < names.count; i++) {
        const char *name = run_together(arena, names.items[i]);
        if (!*name || !strstr(file, name))
            continue;
        strings_add(arena, &held, name);
        found = !found || strlen(name) > strlen(run_together(arena, found)) ? names.items[i] : found;
    }
    for (size_t i = 0; i < held.count; i++)
        if (!strstr(run_together(arena, found), held.items[i]))
            return NULL;
    return found;
}

bool course_is_number(const char *word)
{
    return *word && !word[strspn(word, "0123456789")];
}

static const char *find_numbered(struct arena *arena, const char *folder, const char *given,
                                 struct error *error)
{
    struct course whole;
    unsigned long number = strtoul(given, NULL, 10);
    if (!course_open(arena, folder, (struct strings){0}, &whole, error))
        return NULL;
    if (number >= 1 && number <= whole.count)
        return whole.exercises[number - 1].name;
    error_usage(error, "there is no exercise %s: they are numbered from 1 to %zu", given, whole.count);
    return NULL;
}

static const char *find_name(struct arena *arena, struct strings known, const char *folder, const char *given,
                             struct error *error)
{
    if (strings_contain(known, given))
        return given;
    if (course_is_number(given))
        return find_numbered(arena, folder, given, error);
    const char *stem = path_stem(arena, given);
    const char *name = strings_contain(known, stem) ? stem : rubric_name_for_file(known, path_name(given));
    if (name || (ends_with(given, ".cu") && (name = course_name_within(arena, known, path_name(given)))))
        return name;
    const char *nearest = text_nearest(stem, known.items, known.count);
    if (nearest)
        error_usage(error, "there is no exercise '%s'. Did you mean '%s'?", given, nearest);
    else
        error_usage(error, "there is no exercise '%s'. `warpgrade list%s` shows them all", given,
                    course_flag(arena, folder));
    return NULL;
}

bool course_open(struct arena *arena, const char *folder, struct strings names, struct course *course,
                 struct error *error)
{
    struct strings known = rubric_names(arena, folder), chosen = names.count ? (struct strings){0} : known;
    *course = (struct course){.folder = folder};
    if (known.count == 0)
        return error_usage(error, "%s has no exercises: it needs a rubrics/NAME.yaml for each", folder);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = find_name(arena, known, folder, names.items[i], error);
        if (!name)
            return false;
        if (!strings_contain(chosen, name))
            strings_add(arena, &chosen, name);
    }
    course->exercises = ARENA_ARRAY(arena, struct exercise, chosen.count);
    for (; course->count < chosen.count; course->count++) {
        struct exercise *exercise = &course->exercises[course->count];
        exercise->name = chosen.items[course->count];
        exercise->rubric = rubric_load_named(arena, folder, exercise->name, &exercise->mistakes);
        exercise->order = exercise->rubric ? exercise->rubric->order : INFINITY;
    }
    qsort(course->exercises, course->count, sizeof *course->exercises, compare_exercises);
    return true;
}

bool course_require_sound(const struct course *course, struct error *error)
{
    size_t broken = 0;
    for (size_t i = 0; i < course->count; i++) {
        if (course->exercises[i].rubric)
            continue;
        fputs(course->exercises[i].mistakes, stderr);
        broken++;
    }
    return broken == 0 || error_usage(error, "%zu rubric%s could not be read", broken, text_plural(broken));
}

// Takes every file that is not hidden, such as a Makefile or sample inputs.
static bool add_folder(struct arena *arena, const char *root, struct submission *files, struct error *error)
{
    struct strings folders = {0};
    strings_add(arena, &folders, "");
    for (size_t next = 0; next < folders.count; next++) {
        struct strings names;
        if (!folder_list(arena, path_join(arena, root, folders.items[next]), &names, error))
            return false;
        for (size_t i = 0; i < names.count; i++) {
            const char *name = arena_printf(arena, "%s%s", folders.items[next], names.items[i]);
            const char *path = path_join(arena, root, name);
            if (names.items[i][0] == '.' || strcmp(name, files->files[0].name) == 0)
                continue;
            if (files->file_count + folders.count > SUBMISSION_MOST_FILES)
                return error_usage(error, "%s has more than %d files", root, SUBMISSION_MOST_FILES);
            if (folder_exists(path)) {
                strings_add(arena, &folders, arena_printf(arena, "%s/", name));
                continue;
            }
            // A link could bring a solution into a handout.
            struct source_file *file = ARENA_PUSH(arena, files->files, files->file_count);
            file->name = name;
            if (!file_read_beneath(arena, root, name, SUBMISSION_TOTAL_LIMIT, &file->content, error))
                return false;
        }
    }
    return true;
}

bool course_starter(struct arena *arena, const char *folder, const struct rubric *rubric,
                    struct starter *starter, struct error *error)
{
    const char *own = arena_printf(arena, "exercises/%s", rubric->name);
    *starter = (struct starter){.has_folder = folder_exists(path_join(arena, folder, own))};
    const char *inside = starter->has_folder ? own : "exercises", *root = path_join(arena, folder, inside);
    const char *path = path_join(arena, root, rubric->main_file);
    if (!file_exists(path))
        return error_usage(error, "%s has no starter: %s/%s is missing", rubric->name, inside,
                           rubric->main_file);
    struct submission *files = &starter->files;
    if (starter->has_folder) {
        struct source_file *first = ARENA_PUSH(arena, files->files, files->file_count);
        first->name = rubric->main_file;
        if (!file_read(arena, path, SUBMISSION_FILE_LIMIT, &first->content, error) ||
            !add_folder(arena, root, files, error))
            return false;
    } else {
        // Here a pattern in `submit` would take the other exercises' starters.
        struct strings named = {0};
        for (size_t i = 0; i < rubric->submit.count; i++)
            if (!strpbrk(rubric->submit.items[i], "*?"))
                strings_add(arena, &named, rubric->submit.items[i]);
        if (!submission_from_path(arena, path, named, files, error))
            return false;
    }
    files->folder = inside;
    return true;
}

struct strings course_hints(struct arena *arena, const struct rubric *rubric)
{
    struct strings hints = {0};
    strings_extend(arena, &hints, rubric->hints);
    for (size_t i = 0; i < rubric->check_count; i++) {
        const struct check *check = &rubric->checks[i];
        if (check->hint && !check->hidden)
            strings_add(arena, &hints, arena_printf(arena, "%s: %s", check->name, check->hint));
    }
    return hints;
}

const struct exercise *course_next(struct arena *arena, const char *folder, const struct progress *progress,
                                   const char *after)
{
    struct strings names = rubric_names(arena, folder);
    struct exercise *exercises = ARENA_ARRAY(arena, struct exercise, names.count + 1);
    for (size_t i = 0; i < names.count; i++)
        exercises[i] =
            (struct exercise){names.items[i], .order = rubric_order(arena, folder, names.items[i])};
    qsort(exercises, names.count, sizeof *exercises, compare_exercises);
    size_t start = 0;
    for (size_t i = 0; after && i < names.count; i++)
        start = strcmp(exercises[i].name, after) == 0 ? i + 1 : start;
    // Every pass comes here, and loading all the rubrics would take longer than the grade.
    for (size_t i = 0; i < names.count; i++) {
        struct exercise *exercise = &exercises[(start + i) % names.count];
        if (progress_standing(progress, exercise->name).passed ||
            (after && strcmp(exercise->name, after) == 0))
            continue;
        exercise->rubric = rubric_load_named(arena, folder, exercise->name, &exercise->mistakes);
        if (exercise->rubric)
            return exercise;
    }
    return NULL;
}

int course_name_width(struct arena *arena, const struct course *course)
{
    size_t widest = 0;
    for (size_t i = 0; i < course->count; i++) {
        size_t width = text_width(text_printable(arena, bytes_of(course->exercises[i].name)));
        widest = width > widest ? width : widest;
    }
    return (int)widest;
}

const char *course_word(struct arena *arena, const char *text)
{
    return shell_quote(arena, text_printable(arena, bytes_of(text)));
}

const char *course_flag(struct arena *arena, const char *folder)
{
    const char *bundled = path_real(arena, install_data_folder(arena)), *here = path_real(arena, ".");
    if (bundled && strcmp(folder, bundled) == 0)
        return "";
    if (here && strcmp(folder, here) == 0)
        folder = ".";
    else if (here && strcmp(here, "/") != 0 && path_is_under(folder, here))
        folder += strlen(here) + 1;
    return arena_printf(arena, " --course %s", course_word(arena, folder));
}
