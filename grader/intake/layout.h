#ifndef WARPGRADE_INTAKE_LAYOUT_H
#define WARPGRADE_INTAKE_LAYOUT_H

// Whose file is whose. A platform is one file that defines a `struct platform`, and a row in layout.c.

#include "intake/download.h"

// What the name of a file or folder at the top of a download says.
struct label {
    struct person person;
    struct hand_in hand_in;
    const char *section;    // may be NULL
    const char *name;       // what it is called among the student's files; "" for the student's own folder
    const char *plain_name; // may be NULL
    const char *ignored;    // may be NULL
    bool is_group;
};

struct platform {
    const char *name;
    bool pools_uploads;
    // People also name files in its way. So only names of work count as signs of it, and with
    // `has_one_label_each`, only if no two have the same number or account.
    bool has_common_names, has_one_label_each;
    const char *index_file; // must lie beside the students' folders; may be NULL
    // False if this platform would not use the name.
    bool (*read_label)(struct arena *arena, const char *name, bool is_folder, struct label *label);
    // Names the students from the files' contents. May be NULL.
    bool (*name_students)(struct arena *arena, struct download *download, struct error *error);
};

extern const struct platform platform_blackboard, platform_brightspace, platform_canvas, platform_gradescope,
    platform_ilias, platform_moodle, platform_sakai;

#define GRADESCOPE_METADATA "submission_metadata.yml"

// Gives each of the download's files, which it sorts, an owner or a reason. The result is NULL for a layout
// made by hand. The same student may come out several times.
const struct platform *layout_assign(struct arena *arena, struct download *download);
// Whether these files, all under `folder`, are several students' rather than one's.
bool layout_is_class(const struct download *download, struct file_list files, const char *folder);
void file_list_sort(struct file_list files);

#endif
