#include "base/text.h"
#include "cli/learner.h"
#include "course/cut.h"

#include <stdio.h>

static enum exit_status run_solution(struct invocation *invocation, struct error *error)
{
    struct arena *arena = invocation->arena;
    const struct exercise *exercise = learner_exercise(invocation, error);
    const struct progress *progress =
        exercise ? progress_read(arena, invocation->settings.course, error) : NULL;
    if (!progress)
        return error->status;
    const struct submission *solution = &exercise->rubric->solution;
    if (!solution->file_count)
        error_usage(error, "this course comes without a solution to %s", exercise->name);
    else if (!progress_standing(progress, exercise->name).passed)
        error_usage(error, "pass %s first. `warpgrade hint %s%s` helps", exercise->name,
                    course_word(arena, exercise->name), course_flag(arena, invocation->settings.course));
    if (error->message[0])
        return error->status;
    for (size_t i = 0; i < solution->file_count; i++) {
        if (solution->file_count > 1)
            printf("%s// %s\n\n", i ? "\n" : "", text_printable(arena, bytes_of(solution->files[i].name)));
        fputs(text_printable(arena, cut_marks_only(arena, solution->files[i].content)), stdout);
    }
    return EXIT_PASSED;
}

const struct command command_solution = {
    .name = "solution",
    .order = 23,
    .summary = "show the solution to an exercise that you have passed",
    .operands = "[NAME]",
    .most_operands = 1,
    .description =
        "Prints the course's own answer, to compare with yours. With no name, it takes the exercise in hand.",
    .example = "warpgrade solution warp_ids",
    .common_flags = FLAGS_COURSE,
    .run = run_solution,
};
