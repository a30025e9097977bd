#include "base/file.h"
#include "cli/learner.h"

#include <stdio.h>

enum {
    MOST_LISTED_FILES = 12
};

static const struct exercise *choose(struct invocation *invocation, struct error *error)
{
    struct arena *arena = invocation->arena;
    if (invocation->operands.count)
        return learner_exercise(invocation, error);
    const char *folder = invocation->settings.course;
    const struct progress *progress = progress_read(arena, folder, error);
    const struct exercise *next = progress ? course_next(arena, folder, progress, NULL) : NULL;
    struct course course;
    if (progress && !next && course_open(arena, folder, invocation->operands, &course, error) &&
        course_require_sound(&course, error))
        error_usage(error, "you have passed every exercise. Name one to start it again");
    return next;
}

static enum exit_status run_start(struct invocation *invocation, struct error *error)
{
    struct arena *arena = invocation->arena;
    const char *course = invocation->settings.course;
    const struct exercise *exercise = choose(invocation, error);
    struct strings lines = {0};
    const char *path = exercise ? learner_start(arena, course, exercise, ".", false, &lines, error) : NULL;
    if (!path)
        return error->status;
    for (size_t i = 0; i < lines.count && i < MOST_LISTED_FILES; i++)
        puts(lines.items[i]);
    if (lines.count > MOST_LISTED_FILES)
        printf("The assignment has %zu more files beside those.\n", lines.count - MOST_LISTED_FILES);
    bool is_found_by_name = submission_name_match(path_name(path), exercise->name);
    printf("Read the task at its top, edit it, and grade it with\n\n    warpgrade check %s%s%s%s\n",
           course_word(arena, path), is_found_by_name ? "" : " --exercise ",
           is_found_by_name ? "" : course_word(arena, exercise->name), course_flag(arena, course));
    return EXIT_PASSED;
}

const struct command command_start = {
    .name = "start",
    .order = 21,
    .summary = "copy an exercise's starter into this folder",
    .operands = "[NAME]",
    .most_operands = 1,
    .description = "Copies the starter of the exercise with this name or number, or of the first that you "
                   "have not passed, into the "
                   "current folder. It never overwrites a file.",
    .example = "warpgrade start warp_ids\nwarpgrade start 7",
    .common_flags = FLAGS_COURSE,
    .run = run_start,
};
