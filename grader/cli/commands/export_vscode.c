#include "base/file.h"
#include "base/install.h"
#include "base/text.h"
#include "cli/command.h"

#include <stdio.h>

// A process task needs no shell, so no path has to be quoted.
static json_t *task_for(struct arena *arena, const char *course)
{
    json_t *arguments = json_pack("[ssss]", "check", "--format", "editor", "${relativeFile}");
    if (course) {
        json_array_append_new(arguments, json_string("--course"));
        json_array_append_new(arguments, json_text(course));
    }
    json_t *matcher = json_pack("{ss s[ss] s{ss si si si si si}}", "owner", "warpgrade", "fileLocation",
                                "autoDetect", "${workspaceFolder}", "pattern", "regexp",
                                "^(.+?):(\\d+):(?:(\\d+):)? (error|warning|note): (.*)$", "file", 1, "line",
                                2, "column", 3, "severity", 4, "message", 5);
    return json_pack("{ss ss so so s{ss sb} s{sb} so}", "label", "warpgrade: check this file", "type",
                     "process", "command",
                     json_text(path_find_program(arena, "warpgrade") ? "warpgrade" : install_program(arena)),
                     "args", arguments, "group", "kind", "build", "isDefault", true, "presentation", "clear",
                     true, "problemMatcher", matcher);
}

static enum exit_status run_export_vscode(struct invocation *invocation, struct error *error)
{
    struct arena *arena = invocation->arena;
    const char *path = path_join(arena, invocation->operands.count ? invocation->operands.items[0] : "",
                                 ".vscode/tasks.json");
    json_t *task = task_for(arena, flag_given(invocation, "--course") ? invocation->settings.course : NULL);
    if (file_exists(path)) {
        puts(json_format(arena, task, true).data);
        error_usage(error, "%s already exists, and was left as it is. Add the task above to its list", path);
        return error->status;
    }
    if (!file_create(path,
                     json_format(arena, json_pack("{ss s[o]}", "version", "2.0.0", "tasks", task), true),
                     0666, error))
        return error->status;
    printf("Wrote %s. In VS Code, Ctrl+Shift+B now checks the open file.\n",
           text_printable(arena, bytes_of(path)));
    return EXIT_PASSED;
}

const struct command command_export_vscode = {
    .name = "export vscode",
    .order = 26,
    .summary = "write a VS Code task that checks the open file",
    .operands = "[DIR]",
    .most_operands = 1,
    .description = "Writes .vscode/tasks.json in DIR, or here. The task runs `check --format editor`, and VS "
                   "Code lists each "
                   "failure and finding at its line. It never overwrites a file.",
    .example = "warpgrade export vscode",
    .common_flags = FLAGS_COURSE,
    .run = run_export_vscode,
};
