#include "cli/answers.h"

#include "base/file.h"
#include "base/text.h"
#include "course/course.h"
#include "cxx/gather.h"
#include "cxx/notebook.h"

#include <sys/stat.h>

enum {
    DEEPEST_FOLDER = 6,
    MOST_ENTRIES = 20000,
};

struct finder {
    struct arena *arena;
    const struct invocation *invocation;
    struct answers *answers;
    const char **mistakes;
    struct error *error;
};

static void add_secrets(struct arena *arena, const struct rubric *rubric, struct strings *secrets)
{
    const char *const paths[] = {rubric->path, rubric->solution_path};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const char *real = paths[i] ? path_real(arena, paths[i]) : NULL;
        if (real && !strings_contain(*secrets, real))
            strings_add(arena, secrets, real);
    }
}

struct strings answers_secrets(struct arena *arena, struct answers answers)
{
    struct strings secrets = {0};
    for (size_t i = 0; i < answers.count; i++)
        add_secrets(arena, answers.items[i].rubric, &secrets);
    return secrets;
}

static struct answer *add_answer(struct finder *finder, const struct rubric *rubric)
{
    struct answer *answer = ARENA_PUSH(finder->arena, finder->answers->items, finder->answers->count);
    answer->rubric = rubric;
    return answer;
}

static bool add_file(struct finder *finder, const struct rubric *rubric, const char *path)
{
    struct arena *arena = finder->arena;
    struct path_rules rules = {.submit = &rubric->submit_rules,
                               .secrets = settings_secrets(arena, &finder->invocation->settings)};
    add_secrets(arena, rubric, &rules.secrets);
    struct submission *submission = &add_answer(finder, rubric)->submission;
    if (!submission_from_path_with(arena, path, &rules, submission, finder->error))
        return false;
    const char *name = path_name(path);
    if (notebook_is_named(name) && !submission->refusal)
        strings_add(arena, &submission->notes,
                    arena_printf(arena, "Took %s for %s.", submission->files[0].name, rubric->name));
    else if (strcmp(name, path_name(rubric->main_file)) != 0 && submission_name_match(name, rubric->name))
        strings_add(arena, &submission->notes, arena_printf(arena, "Took %s for %s.", name, rubric->name));
    return true;
}

static const struct rubric *load(struct finder *finder, const char *name, const char *answer)
{
    const char *path = flag_value(finder->invocation, "--rubric"),
               *course = finder->invocation->settings.course;
    return path ? rubric_load(finder->arena, path, course, answer, finder->mistakes)
                : rubric_load_named(finder->arena, course, name, finder->mistakes);
}

static bool reject_name(struct finder *finder, const char *path, struct strings names)
{
    const char *course = finder->invocation->settings.course;
    const char *nearest = text_nearest(path_stem(finder->arena, path), names.items, names.count);
    if (names.count == 0)
        return error_usage(finder->error,
                           "%s has no rubrics/ folder with a rubric in it; name a course with --course",
                           course);
    return error_usage(
        finder->error,
        "no exercise is named like %s.%s%s%s\n`warpgrade list` shows the exercises; --exercise NAME or "
        "--rubric FILE picks one, and `warpgrade run` needs none.",
        path_name(path), nearest ? " Did you mean " : "", nearest ? nearest : "", nearest ? ".cu?" : "");
}

// The exercises that a file is named after, or that the files which a notebook writes are.
static void add_exercises(struct arena *arena, struct strings names, const char *path,
                          struct strings *exercises)
{
    struct strings files = {0};
    struct bytes saved;
    struct notebook_files written = {0};
    if (notebook_is_named(path) && file_read(arena, path, NOTEBOOK_FILE_LIMIT, &saved, NULL))
        written = notebook_files(arena, saved);
    strings_add(arena, &files, path);
    for (size_t i = 0; i < written.count; i++)
        strings_add(arena, &files, written.items[i].name);
    for (size_t i = 0; i < files.count; i++) {
        const char *name = rubric_name_for_file(names, path_name(files.items[i]));
        if (name && !strings_contain(*exercises, name))
            strings_add(arena, exercises, name);
    }
}

// An assignment's file need not be named after it. This loads every rubric, so it is the last resort.
static void add_by_submit(struct finder *finder, struct strings names, struct strings files,
                          struct strings *exercises)
{
    struct arena *scratch = arena_new();
    for (size_t i = 0; i < names.count; i++) {
        const char *mistakes;
        const struct rubric *rubric =
            rubric_load_named(scratch, finder->invocation->settings.course, names.items[i], &mistakes);
        for (size_t k = 0; rubric && k < files.count && !strings_contain(*exercises, names.items[i]); k++) {
            const char *path = path_real(scratch, files.items[k]);
            if (path && strcmp(path_name(path), path_name(rubric->main_file)) == 0 &&
                submission_in_folder(path, rubric->main_file))
                strings_add(finder->arena, exercises, names.items[i]);
        }
    }
    arena_free(scratch);
}

static bool find_for_file(struct finder *finder, const char *path)
{
    const char *name = flag_value(finder->invocation, "--exercise");
    struct strings wanted = {0};
    if (!file_exists(path))
        return error_usage(finder->error, "there is no file %s", path);
    if (name || flag_given(finder->invocation, "--rubric")) {
        strings_add(finder->arena, &wanted, name);
    } else {
        struct strings names = rubric_names(finder->arena, finder->invocation->settings.course);
        add_exercises(finder->arena, names, path, &wanted);
        if (wanted.count == 0)
            add_by_submit(finder, names, (struct strings){&path, 1}, &wanted);
        if (wanted.count == 0 && (name = course_name_within(finder->arena, names, path_name(path))))
            strings_add(finder->arena, &wanted, name);
        if (wanted.count == 0)
            return reject_name(finder, path, names);
    }
    for (size_t i = 0; i < wanted.count; i++) {
        const struct rubric *rubric = load(finder, wanted.items[i], path);
        if (!rubric || !add_file(finder, rubric, path))
            return false;
    }
    return true;
}

// Nearest to the top first. It follows no link.
static struct strings files_under(struct arena *arena, const char *top, struct strings secrets)
{
    struct strings folders = {0}, files = {0}, names;
    strings_add(arena, &folders, top);
    for (size_t i = 0, level_end = 1, depth = 0; i < folders.count && depth < DEEPEST_FOLDER; i++) {
        folder_list(arena, folders.items[i], &names, NULL);
        for (size_t j = 0; j < names.count && files.count + folders.count < MOST_ENTRIES; j++) {
            const char *path = path_join(arena, folders.items[i], names.items[j]),
                       *real = path_real(arena, path);
            struct stat status;
            if (names.items[j][0] == '.' || strcmp(names.items[j], "__MACOSX") == 0 || !real ||
                lstat(path, &status) != 0 || strings_contain(secrets, real))
                continue;
            if (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode))
                strings_add(arena, S_ISDIR(status.st_mode) ? &folders : &files, path);
        }
        if (i + 1 == level_end) {
            level_end = folders.count;
            depth++;
        }
    }
    return files;
}

static size_t depth_of(const char *path)
{
    size_t depth = 0;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

// 0 if it cannot be the answer. With nothing else to grade, any .cu file or notebook can.
static int closeness(struct arena *arena, const struct rubric *rubric, const char *path, bool is_alone)
{
    const char *stem = path_stem(arena, rubric->main_file);
    struct strings answered = {0};
    add_exercises(arena, (struct strings){&stem, 1}, path, &answered);
    // The first file of a project need not end in .cu.
    if (strcmp(path_name(path), path_name(rubric->main_file)) == 0)
        return submission_name_match(arena_printf(arena, "%s.cu", stem), stem) + 3;
    return answered.count                       ? submission_name_match(path, stem) + 3
           : is_alone && ends_with(path, ".cu") ? 2
                                                : is_alone && notebook_is_named(path);
}

// The folder that `submit` names decides, unless the file lies loose at the top. Then the closest name wins,
// and then the shallowest file.
static bool pick(struct finder *finder, const struct rubric *rubric, const char *top, struct strings files,
                 bool is_alone)
{
    struct arena *arena = finder->arena;
    const char *best = NULL, *rival = NULL, *elsewhere = NULL;
    long best_rank = 0;
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        bool is_placed = submission_in_folder(path, rubric->main_file);
        int match = closeness(arena, rubric, path, is_alone && !rubric->project.command);
        if (match && !is_placed && depth_of(path) > depth_of(path_join(arena, top, "a"))) {
            elsewhere =
                elsewhere || strcmp(path_name(path), path_name(rubric->main_file)) != 0 ? elsewhere : path;
            continue;
        }
        long rank = match ? (2L * match + is_placed) * MOST_ENTRIES - (long)depth_of(path) : -1;
        rival = rank == best_rank ? path : rank > best_rank ? NULL : rival;
        best = rank > best_rank ? path : best;
        best_rank = rank > best_rank ? rank : best_rank;
    }
    if (best && !rival)
        return add_file(finder, rubric, best);
    struct submission *submission = &add_answer(finder, rubric)->submission;
    submission_from_text(arena, rubric->main_file, bytes_of(""), submission);
    submission->refusal =
        best        ? arena_printf(arena, "Both %s and %s could be the answer. Hand in one, named %s.",
                                   path_name(best), path_name(rival), rubric->main_file)
        : elsewhere ? arena_printf(arena, "No file named %s was handed in. %s is in another folder.",
                                   rubric->main_file, elsewhere)
                    : arena_printf(arena, "No file named %s was handed in.", rubric->main_file);
    return true;
}

static bool find_in_folder(struct finder *finder, const char *folder)
{
    struct arena *arena = finder->arena;
    const struct invocation *invocation = finder->invocation;
    struct strings files = files_under(arena, folder, settings_secrets(arena, &invocation->settings));
    struct strings wanted = flag_values(invocation, "--exercise");
    if (flag_given(invocation, "--rubric")) {
        const struct rubric *rubric = load(finder, NULL, NULL);
        return rubric && pick(finder, rubric, folder, files, true);
    }
    struct strings names =
        wanted.count ? (struct strings){0} : rubric_names(arena, invocation->settings.course);
    for (size_t i = 0; i < files.count && names.count; i++)
        add_exercises(arena, names, files.items[i], &wanted);
    if (wanted.count == 0)
        add_by_submit(finder, names, files, &wanted);
    for (size_t i = 0; i < wanted.count; i++) {
        const struct rubric *rubric = load(finder, wanted.items[i], NULL);
        if (!rubric || !pick(finder, rubric, folder, files, wanted.count == 1))
            return false;
    }
    return wanted.count || error_usage(finder->error, "no file in %s is named after an exercise", folder);
}

bool answers_find(struct arena *arena, const struct invocation *invocation, struct answers *answers,
                  const char **mistakes, struct error *error)
{
    *answers = (struct answers){0};
    *mistakes = NULL;
    struct finder finder = {arena, invocation, answers, mistakes, error};
    for (size_t i = 0; i < invocation->operands.count; i++) {
        const char *path = invocation->operands.items[i], *completed = arena_printf(arena, "%s.cu", path);
        // `check warp_starts` may well find the student's own build of warp_starts.cu.
        if (!strchr(path_name(path), '.') && file_exists(completed))
            path = completed;
        if (!(folder_exists(path) ? find_in_folder(&finder, path) : find_for_file(&finder, path)))
            return false;
    }
    return true;
}
