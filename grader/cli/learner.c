#include "cli/learner.h"

#include "base/file.h"
#include "base/text.h"
#include "course/bundle.h"

#include <stdio.h>
#include <sys/stat.h>

static const struct exercise *open_one(struct arena *arena, const char *folder, const char *name,
                                       struct error *error)
{
    struct course course;
    return course_open(arena, folder, (struct strings){&name, 1}, &course, error) &&
                   course_require_sound(&course, error)
               ? course.exercises
               : NULL;
}

const struct exercise *learner_exercise(struct invocation *invocation, struct error *error)
{
    struct arena *arena = invocation->arena;
    const char *folder = invocation->settings.course;
    if (invocation->operands.count)
        return open_one(arena, folder, invocation->operands.items[0], error);
    const struct progress *progress = progress_read(arena, folder, error);
    if (!progress)
        return NULL;
    const char *name = progress_in_hand(arena, progress).exercise;
    if (name && strings_contain(rubric_names(arena, folder), name))
        return open_one(arena, folder, name, error);
    const struct exercise *next = learner_next(arena, folder, NULL);
    if (!next)
        error_usage(error, "no exercise is in hand, so name one. `warpgrade list%s` shows them",
                    course_flag(arena, folder));
    return next;
}

void learner_point_at(struct invocation *invocation, const char *exercise, const char *path)
{
    invocation->operands = (struct strings){0};
    strings_add(invocation->arena, &invocation->operands, path);
    *ARENA_PUSH(invocation->arena, invocation->flags, invocation->flag_count) =
        (struct given_flag){"--exercise", exercise};
}

// Where `start` puts it, from the current folder. Else the file that was last started or checked, if it is
// this exercise's.
static const char *find_answer(struct arena *arena, const struct exercise *exercise, struct in_hand in_hand)
{
    const char *here = path_real(arena, "."), *main_file = exercise->rubric->main_file;
    bool is_known = in_hand.exercise && in_hand.path && strcmp(in_hand.exercise, exercise->name) == 0 &&
                    file_exists(in_hand.path);
    if (is_known && here && strcmp(here, "/") != 0 && path_is_under(in_hand.path, here))
        return in_hand.path + strlen(here) + 1;
    const char *const places[] = {main_file, path_join(arena, exercise->name, main_file)};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (file_exists(places[i]))
            return places[i];
    return is_known ? in_hand.path : NULL;
}

bool learner_complete_operands(struct invocation *invocation, const char *command, struct error *error)
{
    struct arena *arena = invocation->arena;
    const char *folder = invocation->settings.course,
               *operand = invocation->operands.count ? invocation->operands.items[0] : NULL;
    if (operand && (invocation->operands.count > 1 || !course_is_number(operand) ||
                    path_real(arena, operand) || file_exists(arena_printf(arena, "%s.cu", operand))))
        return true;
    const struct progress *progress = progress_read(arena, folder, error);
    if (!progress)
        return false;
    struct in_hand in_hand = progress_in_hand(arena, progress);
    const char *named = flag_value(invocation, "--exercise");
    if (flag_given(invocation, "--rubric") || (!operand && !named && !in_hand.exercise))
        return error_usage(
            error, "%s needs FILE, since no exercise is in hand. For example:\n  warpgrade %s warp_starts.cu",
            command, command);
    const struct exercise *exercise =
        named ? open_one(arena, folder, named, error) : learner_exercise(invocation, error);
    const char *path = exercise ? find_answer(arena, exercise, in_hand) : NULL;
    if (path)
        learner_point_at(invocation, exercise->name, path);
    return path ||
           (exercise && error_usage(error, "there is no %s here. `warpgrade start %s%s` copies its starter",
                                    exercise->rubric->main_file, course_word(arena, exercise->name),
                                    course_flag(arena, folder)));
}

static void warn_unsaved(struct arena *arena, const struct error *error)
{
    fprintf(stderr, "warpgrade: warning: your progress was not saved: %s\n",
            text_printable(arena, bytes_of(error->message)));
}

void learner_record(struct arena *arena, const struct invocation *invocation, const struct result *results,
                    size_t count)
{
    struct error error;
    const char *operand = invocation->operands.items[0];
    const char *path = count == 1 ? path_real(arena, file_exists(operand) || folder_exists(operand)
                                                         ? operand
                                                         : arena_printf(arena, "%s.cu", operand))
                                  : NULL;
    for (size_t i = 0; i < count && !flag_given(invocation, "--rubric"); i++) {
        if (!progress_record(invocation->settings.course, &results[i], path, &error)) {
            warn_unsaved(arena, &error);
            return;
        }
    }
}

const struct exercise *learner_next(struct arena *arena, const char *course_folder, const char *after)
{
    const struct progress *progress = progress_read(arena, course_folder, NULL);
    return progress ? course_next(arena, course_folder, progress, after) : NULL;
}

static bool is_taken(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

// So that the student's own make or nvcc builds it too. A lone file gets only the files that it includes.
static void add_provided(struct arena *arena, const struct rubric *rubric, bool has_folder,
                         struct bundle *bundle)
{
    for (size_t taken = 0; taken < (has_folder ? 1 : bundle->count); taken++) {
        struct bytes text = bundle->files[taken].content;
        for (size_t i = 0; i < rubric->provided_count; i++) {
            const char *quoted = arena_printf(arena, "\"%s\"", rubric->provided[i].name);
            if (has_folder || memmem(text.data, text.size, quoted, strlen(quoted)))
                bundle_add(arena, bundle,
                           rubric->project.command ? "." : path_folder(arena, rubric->main_file),
                           rubric->provided[i], NULL);
        }
    }
}

const char *learner_start(struct arena *arena, const char *course_folder, const struct exercise *exercise,
                          const char *folder, bool keeps_work, struct strings *lines, struct error *error)
{
    struct starter starter;
    struct bundle all = {0}, missing = {0};
    if (!course_starter(arena, course_folder, exercise->rubric, &starter, error) ||
        !bundle_add_all(arena, &all, ".", starter.files.files, starter.files.file_count, error))
        return NULL;
    bool has_folder = starter.has_folder || exercise->rubric->project.command;
    add_provided(arena, exercise->rubric, has_folder, &all);
    const char *start = strcmp(folder, ".") == 0 ? "" : folder;
    start = has_folder ? path_join(arena, start, exercise->name) : start;
    const char *main_path = path_join(arena, start, all.files[0].name);
    if (!keeps_work && is_taken(main_path) &&
        bundle_lacking(arena, &(struct bundle){all.files, 1}, start).count) {
        error_usage(error, "%s already exists, and was left as it is. To start afresh, rename it first",
                    main_path);
        return NULL;
    }
    for (size_t i = 0; i < all.count; i++) {
        const char *path = path_join(arena, start, all.files[i].name);
        if (!is_taken(path))
            *ARENA_PUSH(arena, missing.files, missing.count) = all.files[i];
        strings_add(arena, lines,
                    arena_printf(arena, "%s %s", is_taken(path) ? "Kept your" : "Wrote",
                                 text_printable(arena, bytes_of(path))));
    }
    if (!bundle_write(arena, &missing, start, error))
        return NULL;
    struct error unsaved;
    if (!progress_take_in_hand(arena, course_folder,
                               (struct in_hand){exercise->name, .path = path_real(arena, main_path)},
                               &unsaved))
        warn_unsaved(arena, &unsaved);
    return main_path;
}

const char *learner_hints(struct arena *arena, const char *course_folder, const struct rubric *rubric,
                          bool only_latest, struct error *error)
{
    struct strings hints = course_hints(arena, rubric);
    if (hints.count == 0)
        return arena_printf(arena, "%s has no hints.\n", text_printable(arena, bytes_of(rubric->name)));
    size_t shown_before;
    if (!progress_take_hint(arena, course_folder, rubric->name, hints.count, &shown_before, error))
        return NULL;
    size_t latest = shown_before < hints.count ? shown_before : hints.count - 1;
    struct buffer text = {0};
    for (size_t i = only_latest ? latest : 0; i <= latest; i++) {
        const char *hint = text_printable(arena, bytes_of(hints.items[i]));
        buffer_printf(&text, "Hint %zu of %zu. %s%s", i + 1, hints.count, hint,
                      ends_with(hint, "\n") ? "" : "\n");
    }
    if (shown_before == hints.count)
        buffer_add_string(&text, "There are no more hints.\n");
    return buffer_take(&text, arena).data;
}
