#include "cli/answers.h"

#include "base/file.h"
#include "base/text.h"
#include "cxx/gather.h"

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
    struct path_rules rules = {.also = rubric->submit,
                               .secrets = settings_secrets(arena, &finder->invocation->settings)};
    add_secrets(arena, rubric, &rules.secrets);
    struct submission *submission = &add_answer(finder, rubric)->submission;
    if (!submission_from_path_with(arena, path, &rules, submission, finder->error))
        return false;
    const char *name = path_name(path);
    if (strcmp(name, rubric->main_file) != 0 && submission_name_match(name, rubric->name))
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

static bool find_for_file(struct finder *finder, const char *path)
{
    const char *name = flag_value(finder->invocation, "--exercise");
    if (!file_exists(path))
        return error_usage(finder->error, "there is no file %s", path);
    if (!name && !flag_given(finder->invocation, "--rubric")) {
        struct strings names = rubric_names(finder->arena, finder->invocation->settings.course);
        if (!(name = rubric_name_for_file(names, path_name(path))))
            return reject_name(finder, path, names);
    }
    const struct rubric *rubric = load(finder, name, path);
    return rubric && add_file(finder, rubric, path);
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

// The closest name wins, then the shallowest file. With nothing else to grade, the only .cu file will do.
static bool pick(struct finder *finder, const struct rubric *rubric, struct strings files, bool is_alone)
{
    struct arena *arena = finder->arena;
    const char *best = NULL, *rival = NULL;
    long best_rank = 0;
    for (size_t i = 0; i < files.count; i++) {
        int match = submission_name_match(files.items[i], path_stem(arena, rubric->main_file));
        if (!match && !(is_alone && ends_with(files.items[i], ".cu")))
            continue;
        long rank = (match + 1L) * MOST_ENTRIES - (long)depth_of(files.items[i]);
        rival = rank == best_rank ? files.items[i] : rank > best_rank ? NULL : rival;
        best = rank > best_rank ? files.items[i] : best;
        best_rank = rank > best_rank ? rank : best_rank;
    }
    if (best && !rival)
        return add_file(finder, rubric, best);
    struct submission *submission = &add_answer(finder, rubric)->submission;
    submission_from_text(arena, rubric->main_file, bytes_of(""), submission);
    submission->refusal =
        best ? arena_printf(arena, "Both %s and %s could be the answer. Hand in one, named %s.",
                            path_name(best), path_name(rival), rubric->main_file)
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
        return rubric && pick(finder, rubric, files, true);
    }
    struct strings names =
        wanted.count ? (struct strings){0} : rubric_names(arena, invocation->settings.course);
    for (size_t i = 0; i < files.count && names.count; i++) {
        const char *name = rubric_name_for_file(names, path_name(files.items[i]));
        if (name && !strings_contain(wanted, name))
            strings_add(arena, &wanted, name);
    }
    for (size_t i = 0; i < wanted.count; i++) {
        const struct rubric *rubric = load(finder, wanted.items[i], NULL);
        if (!rubric || !pick(finder, rubric, files, wanted.count == 1))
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
