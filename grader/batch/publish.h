#ifndef WARPGRADE_BATCH_PUBLISH_H
#define WARPGRADE_BATCH_PUBLISH_H

// Everything in the output folder that people read, made from the plan and the records alone.

#include "batch/gradebook.h"

// Writes it all for the covered students, prints a summary, and gives the command's exit status.
// The plan is of no use afterwards. `gradebook` may be NULL. With `adds_shard`, students who had no grade in
// this folder are no change.
enum exit_status publish_batch(const struct store *store, struct class_plan *plan,
                               const struct gradebook *gradebook, bool adds_shard, struct error *error);
// `result` is NULL unless the entry has a record.
bool publish_feedback(const struct store *store, const struct class_plan *plan, size_t student,
                      size_t exercise, const struct result *result, struct error *error);
bool publish_sources(const struct store *store, const struct class_plan *plan, size_t student,
                     size_t exercise, struct error *error);
// Packs the feedback's text as the download's platform takes it back. `count` is 0 if that takes none.
bool publish_feedback_zip(const struct store *store, const struct class_plan *plan, const struct mark *marks,
                          size_t *count, struct error *error);
// Writes changes.csv by comparing with grades.csv, so call it before that is replaced. `news` is for the
// terminal.
bool publish_changes(struct arena *arena, const struct store *store, const struct class_plan *plan,
                     const struct mark *marks, bool adds_shard, const char **news, struct error *error);
// Removes the feedback and sources of students and exercises that the plan no longer has.
void publish_prune(const struct store *store, const struct class_plan *plan);

#endif
