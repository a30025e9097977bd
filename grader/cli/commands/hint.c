#include "cli/learner.h"

#include <stdio.h>

static enum exit_status run_hint(struct invocation *invocation, struct error *error)
{
    const struct exercise *exercise = learner_exercise(invocation, error);
    const char *hints = exercise ? learner_hints(invocation->arena, invocation->settings.course,
                                                 exercise->rubric, false, error)
                                 : NULL;
    if (!hints)
        return error->status;
    fputs(hints, stdout);
    return EXIT_PASSED;
}

const struct command command_hint = {
    .name = "hint",
    .order = 22,
    .summary = "get one more hint for an exercise",
    .operands = "[NAME]",
    .most_operands = 1,
    .description = "Shows the hints that you have had for this exercise, or for the one in hand, and one "
                   "more. Hints cost no points.",
    .example = "warpgrade hint warp_ids",
    .common_flags = FLAGS_COURSE,
    .run = run_hint,
};
