#include "cli/export_repository.h"

static enum exit_status export_github(struct invocation *invocation, struct error *error)
{
    return export_repository(invocation, (struct workflow){".github/workflows/grade.yml", "github/grade.yml"},
                             error);
}

const struct command command_export_github = {
    .name = "export github",
    .order = 72,
    .summary = "write a student repository that GitHub grades",
    .operands = "DIR [NAME...]",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .description =
        "Writes the handout, with no solution or hidden check, and a workflow that grades each pull request. "
        "With names, only those exercises.",
    .example = "warpgrade export github homework-1 warp_starts vector_add",
    .common_flags = FLAGS_COURSE | FLAGS_MACHINE | FLAGS_SEED,
    .run = export_github,
};
