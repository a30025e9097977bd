#ifndef WARPGRADE_MODEL_SUBMISSION_H
#define WARPGRADE_MODEL_SUBMISSION_H

// One student's answer to one exercise, held in memory so that nothing later opens a path of theirs.

#include "base/arena.h"

#define SUBMISSION_FILE_LIMIT (4 * MIB)
#define SUBMISSION_TOTAL_LIMIT (32 * MIB)
#define SUBMISSION_MOST_FILES 256

struct source_file {
    const char *name; // relative, with no ".."
    struct bytes content;
};

struct submission {
    struct source_file *files; // the first is the one named after the exercise; as saved, in any encoding
    size_t file_count;
    const char *folder;  // before a file's name in reports, so that it is the student's own path; may be NULL
    const char *refusal; // why it cannot be compiled: "x.cu is a PDF, not CUDA source"; graded as a failure
    struct strings notes; // "Took warp_starts (1).cu for warp_starts."
};

char *submission_hash(struct arena *arena, const struct submission *submission);
// Where an instructor's file goes when the assignment has no build of its own.
const char *submission_beside_first(struct arena *arena, const struct submission *submission,
                                    const char *name);

// Whether a file of this name is an answer to the exercise: 0 if not, and more for a closer match, from
// "Warp_Starts (1).cu.txt" up to "warp_starts.cu".
int submission_name_match(const char *file_name, const char *exercise);

// Whether the file lies in the folder that a rubric's "HW2/task1.cu" names. True if that names none.
bool submission_in_folder(const char *file_name, const char *main_file);

// A file that a notebook writes is named "lab.ipynb (cell 3) src/lab.cu", so that reports say where it is.
const char *source_name_in_notebook(struct arena *arena, const char *notebook, const char *cells,
                                    const char *path);
// The path that the compiler knows a file by: "src/lab.cu" for that one, and for any other its name.
const char *source_path(const char *name);

#endif
