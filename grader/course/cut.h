#ifndef WARPGRADE_COURSE_CUT_H
#define WARPGRADE_COURSE_CUT_H

// A starter from a solution. Each marked region becomes a TODO comment and the region's STARTER lines:
//
//     // BEGIN SOLUTION: round up.                  // TODO: round up.
//     return (n + size - 1) / size;         =>      return 0;
//     // STARTER: return 0;
//     // END SOLUTION

#include "model/submission.h"

bool cut_has_marks(struct arena *arena, struct bytes source);
// Marks that do not pair up are an error that names their line.
bool cut_marked(struct arena *arena, const struct source_file *solution, struct bytes *starter,
                struct error *error);
// The solution for a student to read: whole, but without the marks.
struct bytes cut_marks_only(struct arena *arena, struct bytes solution);
// For a solution without marks: empties each kernel, or each function but main, and counts them in `emptied`.
struct bytes cut_bodies(struct arena *arena, struct bytes solution, bool only_kernels, size_t *emptied);
// Whether a marked region outside device code has one of the words, which are separated by spaces.
bool cut_host_mentions(struct arena *arena, struct bytes solution, const char *words);

#endif
