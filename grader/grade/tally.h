#ifndef WARPGRADE_GRADE_TALLY_H
#define WARPGRADE_GRADE_TALLY_H

// Judgements and observations into a result. Everything is copied, so that they can be freed.

#include "check/judge.h"

// Once for each check. A hidden check's explanation is withheld.
void tally_check(struct arena *arena, struct result *result, size_t index, const struct check *check,
                 const struct judgement *judgement);
// Adds the findings and diagnostics that the result lacks. Only for a run that a visible check has read.
void tally_remarks(struct arena *arena, struct result *result, const struct observation *seen,
                   const struct rubric *rubric);
// In place of all the above.
void tally_ungraded(struct arena *arena, struct result *result, const char *reason);

#endif
