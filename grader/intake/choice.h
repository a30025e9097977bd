#ifndef WARPGRADE_INTAKE_CHOICE_H
#define WARPGRADE_INTAKE_CHOICE_H

// Which of a student's files answer an exercise.

#include "cxx/gather.h"
#include "intake/download.h"

struct wanted_exercise {
    const char *name, *main_file;
    const struct submit_rules *rules;
    bool is_the_only_one;       // so that a source of any name is taken for it
    const struct moment *due;   // may be NULL
    const struct hand_in *only; // if set, other attempts are left out
};

enum choice_kind {
    CHOICE_MISSING,
    CHOICE_MADE,      // perhaps of a submission that is refused
    CHOICE_UNDECIDED, // the instructor must look; the first note says why
};

struct choice {
    enum choice_kind kind;
    struct submission submission;
    const char *path;              // in the download; may be NULL
    const struct hand_in *hand_in; // may be NULL
    enum lateness lateness;
    struct strings notes; // about this student's files only, so fit for their feedback
    bool flagged;         // worth the instructor's look
    bool is_starter;      // untouched
    bool may_be_misnamed; // it is missing, but there is a source that answers no exercise by name
};

struct exercise_count {
    const char *name;
    size_t students;
};

struct survey {
    struct exercise_count *handed_in;
    size_t count;
    size_t unnamed; // students with sources, of which none is named after an exercise
};

// Notes which exercise each file is for, and sets aside what students only cloned from the course. Returns
// the exercises that anyone handed in. A starter left untouched in exercises/ is not handed in.
struct survey survey_download(struct arena *arena, const struct download *download, const char *course);
// By the clock if it and `due` are known, and else as the platform marked it.
enum lateness choice_lateness(const struct hand_in *hand_in, const struct moment *due);

struct hand_ins {
    const struct hand_in **items;
    size_t count;
};

// The attempts that hold an answer, the latest first. Where uploads are pooled, the late ones are one attempt
// and the rest another.
struct hand_ins choice_attempts(struct arena *arena, const struct download *download,
                                const struct student *student, const struct wanted_exercise *wanted);
// Call survey_download first. Also marks the student's files as graded, or with why not, in words kept in
// `lasting`.
void choice_make(struct arena *arena, struct arena *lasting, const struct download *download,
                 const struct student *student, const struct wanted_exercise *wanted, struct choice *choice);

#endif
