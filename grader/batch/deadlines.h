#ifndef WARPGRADE_BATCH_DEADLINES_H
#define WARPGRADE_BATCH_DEADLINES_H

// When each student's work was due, when it came, and how many days that costs.

#include "batch/class_plan.h"
#include "batch/roster.h"

// The deadlines by student and then by exercise, with no text where there is none. Also dates the work that
// the download does not, from the roster or the gradebook. Only warnings go into `arena`. NULL on failure.
struct moment *deadlines_read(struct arena *arena, struct arena *scratch, const struct plan_request *request,
                              const struct roster *roster, struct class_plan *plan, struct error *error);
// Fills in the entry's time, deadline and days late. Its lateness must be set.
void deadlines_date_entry(struct arena *arena, const struct plan_request *request,
                          const struct hand_in *hand_in, const struct moment *due, struct plan_entry *entry);

#endif
