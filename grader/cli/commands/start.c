#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "course/bundle.h"
#include "course/course.h"
#include "course/progress.h"

#include <stdio.h>
#include <sys/stat.h>

static const struct exercise *choose(struct invocation *invocation, struct error *error)
{
    struct arena *arena = invocation->arena;
    struct course course;
    if (!course_open(arena, invocation->settings.course, invocation->operands, &course, error))
        return NULL;
    if (invocation->operands.count)
        return course_require_sound(&course, error) ? course.exercises : NULL;
    const struct progress *progress = progress_read(arena, course.folder, error);
    const struct exercise *next = progress ? course_next(&course, progress) : NULL;
    if (progress && !next && course_require_sound(&course, error))
        error_usage(error, "you have passed every exercise. Name one to start it again");
    return next;
}

static bool is_taken(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

// The instructor's files that the starter includes, so that plain nvcc compiles it too.
static void add_provided(struct arena *arena, const struct rubric *rubric, struct bundle *bundle)
{
    for (size_t taken = 0; taken < bundle->count; taken++) {
        struct bytes text = bundle->files[taken].content;
        for (size_t i = 0; i < rubric->provided_count; i++) {
            const char *quoted = arena_printf(arena, "\"%s\"", rubric->provided[i].name);
            if (memmem(text.data, text.size, quoted, strlen(quoted)))
                bundle_add(arena, bundle, ".", rubric->provided[i], NULL);
        }
    }
}

static enum exit_status run_start(struct invocation *invocation, struct error *error)
{
    struct arena *arena = invocation->arena;
    const struct exercise *exercise = choose(invocation, error);
    struct starter starter;
    struct bundle all = {0}, missing = {0};
    if (!exercise || !course_starter(arena, invocation->settings.course, exercise->rubric, &starter, error) ||
        !bundle_add_all(arena, &all, ".", starter.files.files, starter.files.file_count, error))
        return error->status;
    add_provided(arena, exercise->rubric, &all);

    const char *folder = starter.has_folder ? exercise->name : ".";
    const char *main_path = path_inside(arena, path_join(arena, folder, all.files[0].name));
    if (is_taken(main_path) && bundle_lacking(arena, &(struct bundle){all.files, 1}, folder).count) {
        error_usage(error, "%s already exists, and was left as it is. To start afresh, rename it first",
                    main_path);
        return error->status;
    }
    for (size_t i = 0; i < all.count; i++)
        if (!is_taken(path_join(arena, folder, all.files[i].name)))
            *ARENA_PUSH(arena, missing.files, missing.count) = all.files[i];
    if (!bundle_write(arena, &missing, folder, error))
        return error->status;

    for (size_t i = 0, written = 0; i < all.count; i++) {
        bool is_new = written < missing.count && missing.files[written].name == all.files[i].name;
        const char *path = path_inside(arena, path_join(arena, folder, all.files[i].name));
        written += is_new;
        printf("%s %s\n", is_new ? "Wrote" : "Kept your", text_printable(arena, bytes_of(path)));
    }
    printf("Read the task at its top, edit it, and grade it with\n\n    warpgrade check %s%s\n",
           course_word(arena, main_path), course_flag(arena, invocation->settings.course));
    return EXIT_PASSED;
}

const struct command command_start = {
    .name = "start",
    .order = 21,
    .summary = "copy an exercise's starter into this folder",
    .operands = "[NAME]",
    .most_operands = 1,
    .description =
        "Copies the starter of the exercise NAME, or of the first that you have not passed, into the "
        "current folder. It never overwrites a file.",
    .example = "warpgrade start warp_ids",
    .common_flags = FLAGS_COURSE,
    .run = run_start,
};
