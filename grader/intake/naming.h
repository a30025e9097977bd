#ifndef WARPGRADE_INTAKE_NAMING_H
#define WARPGRADE_INTAKE_NAMING_H

// What a path in a download says by its spelling alone.

#include "base/arena.h"

// The length of the ending that makes this an archive's name, or that of a CUDA source or a notebook; else 0.
size_t naming_archive_suffix(const char *path);
size_t naming_source_suffix(const char *path);
// A source or a header.
bool naming_is_code(const char *path);
// Left by an operating system, such as .DS_Store.
bool naming_is_litter(const char *path);
// The length of the path up to the end of a tool's folder, such as .git/; else 0.
size_t naming_tool_folder(const char *path);
// In a folder such as old/, backup/ or solutions/.
bool naming_is_set_aside(const char *path);
// As "HW1/task.cu" is to "HW2/task.cu".
bool naming_in_sibling_folder(const char *path, const char *wanted);
// As in "Section 2", "sec-B" or "recitation_monday".
bool naming_is_section(const char *name);
// Whether the path passes through a folder of this name, in any letter case.
bool naming_has_folder(const char *path, const char *folder);

// The longest exercise whose name is a whole word of `text`, with its offset there; or NULL.
const char *naming_exercise_within(struct strings exercises, const char *text, size_t *offset);
// "a-2.b.cu" or "a (2).b.cu" becomes "a.b.cu". NULL if the name has no such number.
const char *naming_without_copy_number(struct arena *arena, const char *name);

#endif
