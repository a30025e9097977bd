#include "check/judgement.h"

struct judgement judge_clean(struct arena *arena, const struct evidence *evidence)
{
    const struct observation *seen = evidence->seen;
    const bool *forbids = evidence->trial->clean.forbids;
    const struct finding *leak = NULL;
    for (size_t i = 0; i < seen->finding_count; i++) {
        const struct finding *finding = &seen->findings[i];
        if (finding->advice || !forbids[finding->kind])
            continue;
        if (finding->kind != FINDING_LEAK)
            return judgement_of_finding(arena, finding);
        leak = leak ? leak : finding;
    }
    if (!find_launch(seen, "*"))
        return explain_no_launch(arena, evidence, "*");
    // What a stopped kernel would have gone on to do is unknown.
    for (size_t i = 0; i < seen->launch_count; i++)
        if (seen->launches[i].fault)
            return explain_cause(arena, evidence);
    return leak ? judgement_of_finding(arena, leak) : JUDGEMENT_PASSED;
}
