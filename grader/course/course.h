#ifndef WARPGRADE_COURSE_COURSE_H
#define WARPGRADE_COURSE_COURSE_H

// A course folder: each rubrics/NAME.yaml is an exercise, whose starter is exercises/NAME.cu with its local
// headers, or all of exercises/NAME/.

#include "course/progress.h"
#include "rubric/rubric.h"

struct exercise {
    const char *name;
    const struct rubric *rubric; // NULL if it has mistakes
    const char *mistakes;
    double order;
};

struct course {
    const char *folder;
    struct exercise *exercises; // by their `order`, then by name
    size_t count;
};

struct starter {
    struct submission files; // the main one first; `folder` is where they are, from the course
    bool has_folder;         // of its own
};

// Loads the exercises in `names`, which may be their files or numbers, or all if it is empty. An unknown name
// or an empty course is an error; a rubric with mistakes is not.
bool course_open(struct arena *arena, const char *folder, struct strings names, struct course *course,
                 struct error *error);
// Prints the mistakes of the course's rubrics to stderr. False, with `error` filled, if there are any.
bool course_require_sound(const struct course *course, struct error *error);
bool course_starter(struct arena *arena, const char *folder, const struct rubric *rubric,
                    struct starter *starter, struct error *error);
// What `hint` gives, in order: the rubric's own hints, then those of its visible checks.
struct strings course_hints(struct arena *arena, const struct rubric *rubric);
// The first exercise that has not been passed, or NULL. With `after`, it starts past that one and goes round.
const struct exercise *course_next(struct arena *arena, const char *folder, const struct progress *progress,
                                   const char *after);
// Whether the word may be an exercise's place in the list.
bool course_is_number(const char *word);
// The one exercise whose name stands somewhere in the file's, however its words are joined. Else NULL.
const char *course_name_within(struct arena *arena, struct strings names, const char *file_name);
int course_name_width(struct arena *arena, const struct course *course);

// For a command that the user may paste: a printable word, quoted if a shell needs it to be.
const char *course_word(struct arena *arena, const char *text);
// " --course DIR", or "" for the bundled course.
const char *course_flag(struct arena *arena, const char *folder);

#endif
