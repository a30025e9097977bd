#ifndef WARPGRADE_BATCH_MERGE_H
#define WARPGRADE_BATCH_MERGE_H

#include "batch/class_plan.h"

// Opens `out`, copies into it what the shards' folders hold, and gives the plan of the whole class. They must
// be of one batch, and between them finish every student. `out` may be one of them.
bool merge_shards(struct arena *arena, struct strings folders, const char *out, struct store *store,
                  struct class_plan *plan, struct error *error);

#endif
