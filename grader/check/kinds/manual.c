#include "rubric/reader.h"

static const void *read_manual(struct reader *reader, const struct node *node, struct trial *trial)
{
    (void)trial;
    bool flag = false;
    if (!node_flag(node, &flag) || !flag)
        reader_refuse(reader, node, "write `manual: true`, or give this check another kind");
    return NULL;
}

const struct check_kind manual_check = {
    .name = "manual",
    .read = read_manual,
    .needs = {.compile_only = true},
    .by_hand = true,
};
