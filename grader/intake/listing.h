#ifndef WARPGRADE_INTAKE_LISTING_H
#define WARPGRADE_INTAKE_LISTING_H

// The files of a folder or an archive, as a list. Links and paths that climb out come back refused.

#include "intake/download.h"

// An archive: all of a file, or part of the spool.
struct archive_source {
    int descriptor;
    struct extent extent;
    const char *path; // in the download; "" for the download itself
    bool is_students; // so that damage in it is their doing, and not that of the download
};

bool listing_of_folder(struct arena *arena, const struct download_options *options, struct file_list *files,
                       struct error *error);
// The names only. `problem` follows the archive's name: "is not an archive".
bool listing_of_archive(struct arena *arena, const struct download_options *options,
                        const struct archive_source *source, struct file_list *files, const char **problem);
// Adds a file found under its name as saved, or marks why it is left out. NULL if it adds nothing.
struct download_file *listing_add(struct arena *arena, struct file_list *files, const char *raw_path);
// Makes the paths from `first` on UTF-8 and tidy, puts `prefix` before them, and applies --ignore.
void listing_finish(struct arena *arena, const struct download_options *options, struct file_list files,
                    size_t first, const char *prefix);

bool spool_open(struct arena *arena, struct spool *spool, struct error *error);
// Copies part of a file to the spool's end.
bool spool_append(const struct spool *spool, int descriptor, struct extent from, struct extent *to,
                  struct error *error);
// Copies those of `files`, from listing_of_archive, that are ready into the spool.
bool spool_fill(const struct download *download, const struct archive_source *source, struct file_list files,
                struct error *error);
// Where an archive among the download's files can be read, or with NULL the download itself. A descriptor
// that it opens closes with the arena. False sets errno.
bool archive_source_of(struct arena *arena, const struct download *download, const struct download_file *file,
                       struct archive_source *source);

#endif
