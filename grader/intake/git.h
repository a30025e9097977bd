#ifndef WARPGRADE_INTAKE_GIT_H
#define WARPGRADE_INTAKE_GIT_H

// The commits of the repository around the current folder. Nothing here reads its work tree.

#include "cxx/gather.h"

struct git_entry {
    const char *path, *object;
    size_t size;
    bool is_link;
};

struct git_commit {
    const char *id;
    struct git_entry *entries; // sorted by path
    size_t count;
    struct error failure; // of a read through its file tree, which must not pass for the student's fault
};

struct git_range {
    const char *top; // the work tree's real path
    struct git_commit base, fork, head;
};

// `base` is the user's name for a commit; `fork` is its merge base with HEAD.
bool git_range_open(struct arena *arena, const char *base, struct git_range *range, struct error *error);
const struct git_entry *git_find(const struct git_commit *commit, const char *path);
// The paths that either commit has and the other has not, or has otherwise.
struct strings git_changed(struct arena *arena, const struct git_commit *from, const struct git_commit *to);
// Leaves only the entries that are under none of these folders.
void git_leave_out(struct git_commit *commit, struct strings folders);
struct file_tree git_file_tree(struct git_commit *commit);
// Writes a trusted commit's files under `prefix` into a folder.
bool git_extract(struct arena *arena, const struct git_commit *commit, const char *prefix, const char *folder,
                 struct error *error);

#endif
