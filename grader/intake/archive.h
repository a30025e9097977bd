#ifndef WARPGRADE_INTAKE_ARCHIVE_H
#define WARPGRADE_INTAKE_ARCHIVE_H

// libarchive. It reads from part of a file, and unpacks only to the spool.

#include "intake/listing.h"

enum archive_kind {
    ARCHIVE_ZIP,
    ARCHIVE_TAR_GZ,
};

// Scripts are marked as executable.
bool archive_pack(struct arena *arena, const struct source_file *files, size_t count, enum archive_kind kind,
                  struct bytes *packed, struct error *error);
// libarchive takes and gives names in the locale's encoding. Makes that UTF-8 until the arena is freed.
void archive_use_utf8(struct arena *arena);

struct archive_reader;

// Closes with the arena.
struct archive_reader *archive_reader_open(struct arena *arena, const struct archive_source *source);
// False at the end, or with a problem.
bool archive_reader_next(struct archive_reader *reader);
// NULL, or why reading stopped: "is damaged (Truncated ZIP file data)".
const char *archive_reader_problem(const struct archive_reader *reader);
// What the current entry says that it unpacks to.
int64_t archive_reader_size(const struct archive_reader *reader);
// Adds the current entry as listing_add does.
struct download_file *archive_reader_list(struct archive_reader *reader, struct arena *arena,
                                          struct file_list *files);
// Copies the current entry into the spool, within the budgets, or marks `file` with why not. `used` counts
// the bytes. False only if the spool cannot be written.
bool archive_reader_keep(struct archive_reader *reader, const struct spool *spool, struct download_file *file,
                         int64_t *used, struct error *error);

#endif
