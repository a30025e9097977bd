#ifndef WARPGRADE_BATCH_ROSTER_H
#define WARPGRADE_BATCH_ROSTER_H

#include "intake/download.h"

struct member {
    struct person person;
    const struct student *student; // NULL if they handed in nothing
    bool unlisted;
    bool has_listed_group; // the roster says who else shares the work
};

struct roster {
    struct member *members; // sorted, with distinct names
    size_t count;
};

// The download's students, and those in the file at `path`, which may be NULL. Keeps nothing of the download
// but each member's `student`.
bool roster_make(struct arena *arena, const struct download *download, const char *path,
                 struct roster *roster, struct strings *warnings, struct error *error);

#endif
