#ifndef WARPGRADE_COURSE_PROGRESS_H
#define WARPGRADE_COURSE_PROGRESS_H

// What a student has passed and how many hints they have seen: one JSON file for each course, under
// XDG_STATE_HOME. Any number of processes may change it at once. `course` is the course's real path.

#include "model/result.h"

struct progress;

struct standing {
    bool graded, passed;     // once passed, it stays so
    double score, max_score; // of the best grade
    size_t hints_shown;
};

// The exercise that was last started or checked, and the student's file. Both are NULL at first.
struct in_hand {
    const char *exercise, *path;
    bool is_graded;
    uint32_t seed; // of its last grade
};

// An ungraded result changes nothing. A failure here is worth a warning, and is no reason to withhold a
// grade. With the answer's real `path`, it also takes the exercise in hand.
bool progress_record(const char *course, const struct result *result, const char *path, struct error *error);
bool progress_take_in_hand(struct arena *arena, const char *course, struct in_hand in_hand,
                           struct error *error);

// Empty if nothing is recorded; NULL on failure.
const struct progress *progress_read(struct arena *arena, const char *course, struct error *error);
struct standing progress_standing(const struct progress *progress, const char *exercise);
struct in_hand progress_in_hand(struct arena *arena, const struct progress *progress);

// Counts one more of an exercise's hints as shown, if any is left, and says how many had been shown before.
bool progress_take_hint(struct arena *arena, const char *course, const char *exercise, size_t hint_count,
                        size_t *shown_before, struct error *error);

#endif
