#ifndef WARPGRADE_COURSE_PACKING_H
#define WARPGRADE_COURSE_PACKING_H

// Fills a bundle from the disk, and turns one into an archive.

#include "course/bundle.h"

// A file, or a folder with all that is in it but hidden files, under `name`.
bool packing_add_path(struct arena *arena, struct bundle *bundle, const char *name, const char *path,
                      struct error *error);
// One of the templates that are installed with warpgrade.
bool packing_add_template(struct arena *arena, struct bundle *bundle, const char *name, const char *template,
                          struct error *error);
// A .tar.gz of what it takes to build warpgrade, with no course.
bool packing_add_grader(struct arena *arena, struct bundle *bundle, const char *name, struct error *error);
// Scripts are marked as executable.
bool packing_zip(struct arena *arena, const struct bundle *bundle, struct bytes *zip, struct error *error);

#endif
