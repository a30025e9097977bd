#ifndef WARPGRADE_GRADE_GRADE_H
#define WARPGRADE_GRADE_GRADE_H

// Rubric and submission to result: plans the runs, compiles and observes each once, and judges them.

#include "grade/machine.h"
#include "model/result.h"

struct rubric;

// Always fills `result`. Our own failures make it, or some of its checks, ungraded.
void grade_submission(struct arena *arena, const struct machine *machine, const struct rubric *rubric,
                      const struct submission *submission, struct result *result);

// For a submission, which may be NULL, that could not be graded at all. Every check gives the reason.
struct result grade_ungraded(struct arena *arena, const struct rubric *rubric,
                             const struct submission *submission, const char *reason);

// For a handout: what the solution does in each visible check's run at this seed, on the CPU device unless
// the rubric pins a GPU, with nothing of its source. Save it as NAME.frozen beside rubric_handout's text.
bool grade_freeze(struct arena *arena, const struct machine *machine, const struct rubric *rubric,
                  uint32_t seed, struct bytes *frozen, struct error *error);

#endif
