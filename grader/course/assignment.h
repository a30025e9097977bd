#ifndef WARPGRADE_COURSE_ASSIGNMENT_H
#define WARPGRADE_COURSE_ASSIGNMENT_H

// What `new` starts from: a working program, told apart into what students write and what they are given.

#include "model/project.h"
#include "model/submission.h"

// As the user named them.
struct assignment_paths {
    struct strings from;    // a .cu file, a notebook, a folder, or several files
    struct strings submit;  // empty to take those that have marks, or else kernels
    const char *starter;    // a file or a folder; NULL to cut one from the solution
    const char *command;    // NULL to find one
    const char *program;    // likewise
    struct strings secrets; // real folders that are no part of it
    struct strings flags;
};

struct assignment {
    struct submission solution, starter;
    bool keeps_names; // students hand in files of these names, where a lone file is named after the exercise
    struct source_file *provided;
    size_t provided_count;
    struct project project;
    struct strings flags;
    const char *folder; // where the paths in its arguments start; NULL for the current one
    struct strings notes;
};

bool assignment_read(struct arena *arena, const char *name, const struct assignment_paths *paths,
                     struct assignment *assignment, struct error *error);
// The solution's files, and after them the provided ones.
const struct source_file *assignment_file(const struct assignment *assignment, size_t index);
// `file` may be NULL.
bool assignment_provides(const struct assignment *assignment, const char *file);
// The files and folders at the top of what is provided.
struct strings assignment_provided_entries(struct arena *arena, const struct assignment *assignment);
// Whether any of these sources has one of the words, which are separated by spaces, outside its comments.
bool sources_mention(struct arena *arena, const struct source_file *files, size_t count, const char *words);
bool source_defines_main(struct arena *arena, const struct source_file *file);

#endif
