#include "batch/merge.h"
#include "batch/publish.h"
#include "cli/marking.h"

#include <stdint.h>

static enum exit_status merge(struct invocation *invocation, struct error *error)
{
    struct store store;
    struct class_plan plan;
    struct gradebook *gradebook;
    if (!marking_check_flags(invocation, error) ||
        !merge_shards(invocation->arena, invocation->operands, flag_value(invocation, "--out"), &store, &plan,
                      error))
        return error->status;
    plan.encodings = plan_encodings(invocation->arena, &plan, flag_value(invocation, "--encoding"));
    strings_extend(invocation->arena, &plan.encodings->used, plan.encodings->earlier);
    if (!marking_apply(invocation, &store, &plan, &gradebook, error))
        return error->status;
    return publish_batch(&store, &plan, gradebook, false, error);
}

static const struct flag flags[] = {
    {"--out", "DIR", "the folder for the whole class's grades", 'o'},
    MARKING_FLAGS,
    {0},
};

const struct command command_merge = {
    .name = "merge",
    .order = 52,
    .summary = "join the shards of a batch",
    .operands = "DIR...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .description =
        "Joins the output folders of `batch --shard` into what one batch would have written. It needs "
        "neither the download nor a toolkit.",
    .example = "warpgrade merge shard-1 shard-2 shard-3 --out graded",
    .common_flags = FLAGS_COURSE,
    .flags = flags,
    .run = merge,
};
