#ifndef WARPGRADE_BATCH_GRADEBOOK_H
#define WARPGRADE_BATCH_GRADEBOOK_H

// A copy of the instructor's own export, with the scores filled in and every other byte as it was.

#include "batch/mark.h"

#define GRADEBOOK_NAME "gradebook.csv"

struct gradebook;

// Reads it before any grading, so that a mistake shows at once. Each of `columns` is "HEADING" or
// "HEADING=EXERCISE+EXERCISE". NULL on failure.
struct gradebook *gradebook_open(struct arena *arena, const struct class_plan *plan, const char *path,
                                 struct strings columns, bool scales, struct error *error);
// Also prints what it filled in and who did not match.
bool gradebook_write(const struct gradebook *gradebook, const struct store *store, const struct mark *marks,
                     struct error *error);

#endif
