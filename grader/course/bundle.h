#ifndef WARPGRADE_COURSE_BUNDLE_H
#define WARPGRADE_COURSE_BUNDLE_H

// Files that are gathered in memory and then written all together, or not at all.

#include "model/submission.h"

struct bundle {
    struct source_file *files;
    size_t count;
};

// Adding a file twice is fine, but two contents for one name are an error, as is a name outside the bundle.
bool bundle_add(struct arena *arena, struct bundle *bundle, const char *folder, struct source_file file,
                struct error *error);
bool bundle_add_all(struct arena *arena, struct bundle *bundle, const char *folder,
                    const struct source_file *files, size_t count, struct error *error);
// Less the files that the folder already has with the same content.
struct bundle bundle_lacking(struct arena *arena, const struct bundle *bundle, const char *folder);
// Overwrites nothing. After a failure it takes back the files and folders that it made.
bool bundle_write(struct arena *arena, const struct bundle *bundle, const char *folder, struct error *error);

#endif
