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
// For a solution without marks: empties the body of each kernel and counts them in `kernels`.
struct bytes cut_kernels(struct arena *arena, struct bytes solution, size_t *kernels);

#endif
