#include "check/judgement.h"

struct judgement judge_exit(struct arena *arena, const struct evidence *evidence)
{
    const struct statuses *expected = &evidence->trial->exit;
    int status = evidence->seen->exit_code;
    if (expected->accepts[status & 0xff])
        return JUDGEMENT_PASSED;
    struct judgement judgement = judgement_failed(
        arena, "The program exited with status %d; it should exit with %s.", status, expected->text);
    judgement.why.remedy = "The status is what main returns, or what is passed to exit().";
    return status == 0 ? judgement : with_cause(arena, evidence, judgement);
}
