#ifndef WARPGRADE_INTAKE_DOWNLOAD_H
#define WARPGRADE_INTAKE_DOWNLOAD_H

// A class's work as an instructor has it: a folder or an archive, laid out by hand or by a platform. Nothing
// is ever unpacked under a name that a student chose: archives' contents go to one nameless file, the spool.

#include "intake/encodings.h"
#include "intake/moment.h"
#include "intake/person.h"
#include "model/submission.h"
#include "sandbox/sandbox.h"

#include <stdatomic.h>

enum lateness {
    LATENESS_UNKNOWN,
    LATENESS_ON_TIME,
    LATENESS_LATE,
};

// One act of handing in: an attempt or an upload, as the platform counts them.
struct hand_in {
    int64_t order; // greater is later
    struct moment at;
    enum lateness lateness; // as the platform marked it
    int64_t late_by;        // seconds, where the platform says; else 0
    // In the zip that the platform takes back, a file whose path begins so goes to this student. May be NULL.
    const char *feedback_prefix;
};

enum file_state {
    FILE_READY,
    FILE_FOLDER,     // listed only so that a student with an empty one is known
    FILE_IGNORED,    // harmless
    FILE_REFUSED,    // the student's doing: a link, a bomb
    FILE_UNREADABLE, // perhaps ours
};

#define PLATFORM_NAMES "Canvas, Moodle, Blackboard, Brightspace, Sakai, ILIAS or Gradescope"
#define IGNORED_AS_NOBODYS "is not in a folder or under a name that says whose it is"
#define IGNORED_ON_REQUEST "matches --ignore"

struct extent {
    int64_t offset, size;
};

struct download_file {
    const char *path;       // in the download and through archives, in UTF-8: "student-001/lab.zip/a.cu"
    const char *name;       // among its student's files
    const char *plain_name; // less what the platform adds to tell uploads apart; NULL if that is nothing
    const char *reason;     // why it is not graded; follows the file's name: "is a link"
    const char *graded_as;  // an exercise
    struct student *owner;  // NULL if nobody's
    struct hand_in *hand_in;
    const char *disk_path; // under the download's folder; NULL if it came from an archive
    struct extent spooled;
    uint32_t entry; // its number in its archive
    enum file_state state;
    // From survey_download.
    const char *exercise;   // that its name or its folder's gives; may be NULL
    bool is_named_after_it; // rather than only having it in its path
    struct strings writes;  // the names of a notebook's files
    bool is_starter;        // untouched
};

struct file_list {
    struct download_file **items;
    size_t count;
};

struct student {
    struct person person;
    const char *section; // tells namesakes apart where no platform does; may be NULL
    bool is_group;       // the platform shows that this is the work of more people than it names
    struct file_list files;
    int64_t spooled_bytes;
};

struct spool {
    int descriptor;
    _Atomic int64_t *end; // shared with forked workers
};

struct download_options {
    const char *path;
    struct strings exercises; // all of the course's
    struct strings ignored;   // shell patterns over paths in the download
    struct strings skipped;   // real paths that are not part of it, even if they lie in its folder
    struct encodings *encodings;
    const struct sandbox *sandbox; // in which the students' archives are unpacked; NULL leaves them closed
    int workers;
};

struct download {
    struct download_options options;
    const char *layout; // "Canvas"; NULL if it was made by hand
    bool pools_uploads; // each file is an attempt of its own, and together they are the student's work
    struct file_list files;
    struct student **students; // sorted, with distinct names
    size_t student_count;
    struct spool spool;
};

bool download_open(struct arena *arena, const struct download_options *options, struct download *download,
                   struct error *error);
// Up to limit + 1 bytes of a file that is ready.
bool download_read(struct arena *arena, const struct download *download, const struct download_file *file,
                   size_t limit, struct bytes *content);

static inline void file_list_add(struct arena *arena, struct file_list *list, struct download_file *file)
{
    *ARENA_PUSH(arena, list->items, list->count) = file;
}

static inline void download_file_mark(struct download_file *file, enum file_state state, const char *reason)
{
    file->state = state;
    file->reason = reason;
}

#endif
