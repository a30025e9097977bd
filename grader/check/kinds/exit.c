#include "check/judgement.h"
#include "rubric/reader.h"

static const struct keys exit_keys = KEYS("exit", "status", "code");

static const void *read_exit(struct reader *reader, const struct node *node, struct trial *trial)
{
    struct statuses *spec = ARENA_NEW(reader->arena, struct statuses);
    bool is_range = node_get(node, "min") || node_get(node, "max");
    if (node->kind == NODE_MAP && !node->text && !is_range && read_map(reader, node, &exit_keys)) {
        if (node->count != 1) {
            reader_refuse(reader, node, "give one status, as in `exit: 0`");
            return spec;
        }
        node = node->items[0];
    }
    *spec = read_statuses(reader, node);
    trial->needs.statuses = spec;
    return spec;
}

static struct judgement judge_exit(struct arena *arena, const struct evidence *evidence)
{
    const struct statuses *expected = evidence->trial->spec;
    int status = evidence->seen->exit_code;
    if (expected->accepts[status & 0xff])
        return JUDGEMENT_PASSED;
    struct judgement judgement = judgement_failed(
        arena, "The program exited with status %d; it should exit with %s.", status, expected->text);
    judgement.why.remedy = "The status is what main returns, or what is passed to exit().";
    return status == 0 ? judgement : with_cause(arena, evidence, judgement);
}

const struct check_kind exit_check = {
    .name = "exit",
    .keys = &exit_keys,
    .read = read_exit,
    .needs = {.own_data = true},
    .judge = judge_exit,
    .judges_result = true,
};
