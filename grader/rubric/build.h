#ifndef WARPGRADE_RUBRIC_BUILD_H
#define WARPGRADE_RUBRIC_BUILD_H

// A rubric's `submit` and `build`: what a student hands in, and how it becomes a program.

#include "rubric/reader.h"

void read_submit(struct reader *reader, const struct node *node);
void read_build(struct reader *reader, const struct node *node);

#endif
