#ifndef WARPGRADE_CXX_GATHER_H
#define WARPGRADE_CXX_GATHER_H

// Gathers a submission: its first file, the others that the rubric names, and the headers that they include.

#include "model/project.h"
#include "model/submission.h"

// The files that a student handed in, wherever they are: a folder, an archive, a git tree.
struct file_tree {
    void *context;
    // The names in a folder, where "" is the top.
    struct strings (*list)(void *context, struct arena *arena, const char *folder);
    // False for anything but a regular file. A file above the limit comes back cut to limit + 1 bytes.
    bool (*read)(void *context, struct arena *arena, const char *name, size_t limit, struct bytes *content);
};

// What a tree's `read` may give for a file above the limit, without reading it.
struct bytes submission_oversized(struct arena *arena, size_t limit);

// A tree over a real folder that follows no link.
struct file_tree file_tree_of_folder(struct arena *arena, const char *folder);

// What a rubric takes. Paths start at the assignment's top folder, which is found from the first file.
struct submit_rules {
    const char *main_file;          // NULL if it may have any name
    struct strings patterns;        // files, with * and ? in their last part, and folders that end in "/"
    struct strings include_folders; // where else the compiler looks for headers
    bool is_project;                // files get the assignment's paths, whatever the student called them
};

// `main_name` is the student's first file, which may be a notebook.
void submission_gather_for(struct arena *arena, struct file_tree tree, const char *main_name,
                           const struct submit_rules *rules, struct submission *submission);

struct path_rules {
    const struct submit_rules *submit; // NULL without a rubric
    struct strings also;               // without one: the other files, from the first file's folder
    struct strings *flags;  // the user's own for nvcc, or NULL; their -I folders are searched, and respelled
    struct strings secrets; // real folders that no #include may reach into, unless the file itself is there
    bool climbs;            // headers may lie above the file's folder, as "../common/book.h" does
};

// The same for a file that the user named, which may be a link.
bool submission_from_path_with(struct arena *arena, const char *path, const struct path_rules *rules,
                               struct submission *submission, struct error *error);
bool submission_from_path(struct arena *arena, const char *path, struct strings also,
                          struct submission *submission, struct error *error);
void submission_from_text(struct arena *arena, const char *name, struct bytes text,
                          struct submission *submission);

#endif
