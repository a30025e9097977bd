#include "check/judgement.h"
#include "rubric/reader.h"

struct clean_spec {
    bool forbids[FINDING_KIND_COUNT];
};

static const void *read_clean(struct reader *reader, const struct node *node, struct trial *trial)
{
    struct clean_spec *spec = ARENA_NEW(reader->arena, struct clean_spec);
#define X(constant, name) name,
    static const char *const kinds[] = {FINDING_KINDS(X) "all", "true", "yes", "on", NULL};
#undef X
    bool flag = true;
    if ((node_flag(node, &flag) && !flag) || node_item_count(node) == 0) {
        reader_refuse(reader, node, "this could never fail; write `clean: true`, or list kinds of finding");
        return spec;
    }
    for (size_t i = 0; i < node_item_count(node); i++) {
        enum finding_kind named;
        bool is_one = finding_kind_parse(read_choice(reader, node_item(node, i), kinds), &named);
        for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
            spec->forbids[kind] |= is_one ? kind == named : kind != FINDING_LEAK;
    }
    trial->needs.leaks = trial->needs.own_data = spec->forbids[FINDING_LEAK];
    trial->needs.inside_view |= reader->rubric->device != DEVICE_GPU;
    return spec;
}

// This check's hint is written for a finding, so one does not overtake it.
static struct judgement with_hint(struct judgement judgement)
{
    judgement.diagnosed = false;
    return judgement;
}

static struct judgement judge_clean(struct arena *arena, const struct evidence *evidence)
{
    const struct observation *seen = evidence->seen;
    const struct clean_spec *spec = evidence->trial->spec;
    const struct finding *leak = NULL;
    for (size_t i = 0; i < seen->finding_count; i++) {
        const struct finding *finding = &seen->findings[i];
        if (finding->advice || !spec->forbids[finding->kind])
            continue;
        if (finding->kind != FINDING_LEAK)
            return with_hint(judgement_of_finding(arena, finding));
        leak = leak ? leak : finding;
    }
    if (!find_launch(seen, "*")) {
        struct judgement judgement = explain_no_launch(arena, evidence, "*");
        judgement.only_lacks_launch = seen->launch_count == 0 && !leak;
        return judgement;
    }
    // What a stopped kernel would have gone on to do is unknown.
    for (size_t i = 0; i < seen->launch_count; i++)
        if (seen->launches[i].fault)
            return explain_cause(arena, evidence);
    return leak ? with_hint(judgement_of_finding(arena, leak)) : JUDGEMENT_PASSED;
}

const struct check_kind clean_check = {
    .name = "clean",
    .read = read_clean,
    .needs = {.findings = true},
    .judge = judge_clean,
};
