#ifndef WARPGRADE_CLI_ANSWERS_H
#define WARPGRADE_CLI_ANSWERS_H

// `check`'s operands to answers: each file or folder, paired with its rubric.

#include "cli/grade_answers.h"

// For a bad rubric it sets `mistakes` and leaves `error` alone.
bool answers_find(struct arena *arena, const struct invocation *invocation, struct answers *answers,
                  const char **mistakes, struct error *error);
// The rubrics and solutions of these answers, which may lie outside the course.
struct strings answers_secrets(struct arena *arena, struct answers answers);

#endif
