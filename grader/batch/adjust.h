#ifndef WARPGRADE_BATCH_ADJUST_H
#define WARPGRADE_BATCH_ADJUST_H

// The instructor's own marks and comments. They cannot be made again from the download, so they are kept
// apart from the plan, and one that a run has no use for waits for a later run.

#include "batch/class_plan.h"

// adjust.c
// Replaces the adjustments of the plan's exercises with a file's, and prints those that it drops.
bool adjustments_read(struct arena *arena, struct class_plan *plan, const char *path, struct strings course,
                      struct error *error);
// The check of that name, or NULL.
const struct plan_check *adjustment_check(const struct plan_exercise *exercise, const char *name);
// As the file has it: "7", "+5%", "EX" or "".
const char *adjustment_points(struct arena *arena, const struct adjustment *adjustment);

// adjust_store.c
// Those that a folder holds. `earlier` is its plan, or NULL. False if they are lost.
bool adjustments_load(struct arena *arena, const struct store *store, const struct class_plan *earlier,
                      struct adjustments *loaded, struct error *error);
// Gives each to its entry, or else lets it wait. An entry that has some already keeps only those.
void adjustments_attach(struct arena *arena, struct class_plan *plan, struct adjustments adjustments);
// Those that are attached, without those that wait.
struct adjustments adjustments_in_force(struct arena *arena, const struct class_plan *plan);
// Also warns of those that wait.
bool adjustments_save(struct arena *arena, const struct store *store, struct class_plan *plan,
                      struct error *error);

static inline void adjustments_add(struct arena *arena, struct adjustments *list,
                                   const struct adjustment *adjustment)
{
    *ARENA_PUSH(arena, list->items, list->count) = *adjustment;
}

#endif
