#ifndef WARPGRADE_INTAKE_CHOICE_H
#define WARPGRADE_INTAKE_CHOICE_H

// Which of a student's files answer an exercise.

#include "intake/download.h"

struct wanted_exercise {
    const char *name, *main_file;
    struct strings submit;
    bool is_the_only_one;     // so that a source of any name is taken for it
    const struct moment *due; // may be NULL
};

enum choice_kind {
    CHOICE_MISSING,
    CHOICE_MADE,      // perhaps of a submission that is refused
    CHOICE_UNDECIDED, // the instructor must look; the first note says why
};

struct choice {
    enum choice_kind kind;
    struct submission submission;
    const char *path;         // in the download; may be NULL
    const char *submitted_at; // may be NULL
    enum lateness lateness;
    struct strings notes; // about this student's files only, so fit for their feedback
    bool flagged;         // worth the instructor's look
};

// Notes which exercise each file is for, and sets aside what students only cloned from the course. Returns
// the exercises that anyone handed in. A starter left untouched in exercises/ is not handed in.
struct strings survey_download(struct arena *arena, const struct download *download, const char *course);
// Call survey_download first. Also marks the student's files as graded, or with why not, in words kept in
// `lasting`.
void choice_make(struct arena *arena, struct arena *lasting, const struct download *download,
                 const struct student *student, const struct wanted_exercise *wanted, struct choice *choice);

#endif
