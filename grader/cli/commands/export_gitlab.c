#include "cli/export_repository.h"

static enum exit_status export_gitlab(struct invocation *invocation, struct error *error)
{
    return export_repository(invocation, (struct workflow){".gitlab-ci.yml", "gitlab/gitlab-ci.yml"}, error);
}

const struct command command_export_gitlab = {
    .name = "export gitlab",
    .order = 74,
    .summary = "write a student repository that GitLab grades",
    .operands = "DIR [NAME...]",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .description = "Writes the handout, with no solution or hidden check, and a workflow that grades each "
                   "merge request. "
                   "With names, only those exercises.",
    .example = "warpgrade export gitlab homework-1 warp_starts vector_add",
    .common_flags = FLAGS_COURSE | FLAGS_MACHINE | FLAGS_SEED,
    .run = export_gitlab,
};
