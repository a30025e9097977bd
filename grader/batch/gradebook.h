#ifndef WARPGRADE_BATCH_GRADEBOOK_H
#define WARPGRADE_BATCH_GRADEBOOK_H

// A copy of the instructor's own export, with the scores filled in and every other byte as it was.

#include "batch/mark.h"

#define GRADEBOOK_NAME "gradebook.csv"

struct gradebook;

struct gradebook_request {
    const char *path;
    struct strings columns; // each "HEADING" or "HEADING=EXERCISE+EXERCISE"
    struct strings course;  // all of its exercises
    bool scales;
};

// Reads it before any grading, so that a mistake shows at once. NULL on failure.
struct gradebook *gradebook_open(struct arena *arena, const struct class_plan *plan,
                                 const struct gradebook_request *request, struct error *error);
// Also prints what it filled in and what it left. Sets `doubt`, or leaves it NULL if every student has their
// grade.
bool gradebook_write(const struct gradebook *gradebook, const struct store *store, const struct mark *marks,
                     const char **doubt, struct error *error);

#endif
