#include "cli/commands.h"
#include "rubric/rubric.h"

#include <stdio.h>

static enum exit_status run_help(struct invocation *invocation, struct error *error)
{
    struct arena *arena = invocation->arena;
    struct buffer out = {0};
    if (invocation->operands.count) {
        size_t taken;
        const struct command *command = commands_find(arena, invocation->operands, &taken, error);
        if (!command)
            return EXIT_USAGE;
        help_command(arena, command, &out);
    } else if (flag_given(invocation, "--manual")) {
        help_manual_page(arena, &out);
    } else if (flag_given(invocation, "--completion")) {
        help_bash_completion(arena, &out);
    } else if (flag_given(invocation, "--exercises")) {
        buffer_printf(&out, "%s\n",
                      strings_join(arena, rubric_names(arena, invocation->settings.course), "\n"));
    } else {
        help_overview(&out);
    }
    fputs(buffer_take(&out, arena).data, stdout);
    return EXIT_PASSED;
}

static const struct flag flags[] = {
    {"--manual", NULL, "print the manual page's source", 0},
    {"--completion", NULL, "print the completion script for bash", 0},
    {"--exercises", NULL, "print the bundled exercises' names, for that script", 0},
    {0},
};

const struct command command_help = {
    .name = "help",
    .order = 95,
    .summary = "describe a command",
    .operands = "[COMMAND]",
    .most_operands = 2,
    .description = "Describes a command, or lists them all.",
    .example = "warpgrade help check",
    .flags = flags,
    .run = run_help,
};
