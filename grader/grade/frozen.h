#ifndef WARPGRADE_GRADE_FROZEN_H
#define WARPGRADE_GRADE_FROZEN_H

// A handout's stand-in for the solution: a line with the format's version, a line with the profile, and then
// for each run a line of its key and a size, followed by that many bytes of a stored observation.

#include "model/observation.h"

// NULL, or why it is not there.
const char *frozen_find(struct arena *arena, struct bytes frozen, const char *key,
                        const struct observation **found);
// The profile that the results were made with; NULL if it cannot be read.
const char *frozen_profile(struct arena *arena, struct bytes frozen);

#endif
