#ifndef WARPGRADE_CLI_LEARNER_H
#define WARPGRADE_CLI_LEARNER_H

// What the students' commands share. The exercise in hand is the one that was last started or checked.

#include "cli/grade_answers.h"
#include "course/course.h"

// The one that the operand names or numbers. Without one it is the exercise in hand, or else the first not
// passed.
const struct exercise *learner_exercise(struct invocation *invocation, struct error *error);
// Gives a command with no operand the file of the exercise in hand, and puts an exercise's file for its
// number.
bool learner_complete_operands(struct invocation *invocation, const char *command, struct error *error);
// Makes the invocation's operand this answer to this exercise.
void learner_point_at(struct invocation *invocation, const char *exercise, const char *path);

// Keeps the grades, and which exercise is in hand. A failure is only a warning.
void learner_record(struct arena *arena, const struct invocation *invocation, const struct result *results,
                    size_t count);
// The first after this one that has not been passed, going round to the start. NULL if there is none.
const struct exercise *learner_next(struct arena *arena, const char *course_folder, const char *after);

// Copies the starter into `folder`, and takes the exercise in hand. `lines` say what became of each file.
// With `keeps_work`, an answer that is already there is no error.
const char *learner_start(struct arena *arena, const char *course_folder, const struct exercise *exercise,
                          const char *folder, bool keeps_work, struct strings *lines, struct error *error);
// The hints that have been given, and one more, as printable lines. NULL on failure.
const char *learner_hints(struct arena *arena, const char *course_folder, const struct rubric *rubric,
                          bool only_latest, struct error *error);

#endif
