#ifndef WARPGRADE_RUBRIC_BUILD_H
#define WARPGRADE_RUBRIC_BUILD_H

// A rubric's `submit` and `build`: what a student hands in, and how it becomes a program.

#include "model/place.h"
#include "rubric/reader.h"

void read_submit(struct reader *reader, const struct node *node);
// Also reads the solution, which is gathered by the rules of both keys. `node` may be NULL.
void read_build(struct reader *reader, const struct node *node);

// Whether a place from a run of this submission is in a provided file or a harness. Never, if the student's
// text could pass its own lines off as theirs.
bool place_is_provided(const struct rubric *rubric, const struct submission *submission, struct place place);

#endif
