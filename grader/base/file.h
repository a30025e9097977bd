#ifndef WARPGRADE_BASE_FILE_H
#define WARPGRADE_BASE_FILE_H

#include "base/arena.h"

#include <sys/types.h>

// Closes the descriptor, unless it is negative, at the end of the scope.
#define AUTO_CLOSE __attribute__((cleanup(descriptor_close), unused))
void descriptor_close(int *descriptor);

// Reads to the end. More than `limit` bytes is an error, with errno EFBIG. `name` is for the message.
bool descriptor_read(struct arena *arena, int descriptor, const char *name, size_t limit,
                     struct bytes *content, struct error *error);
bool descriptor_write(int descriptor, const void *data, size_t size);

// A missing or oversized file, or a folder, is a usage error.
bool file_read(struct arena *arena, const char *path, size_t limit, struct bytes *content,
               struct error *error);
// For folders where untrusted code has run: takes only a regular file under `folder`, through no link.
bool file_read_beneath(struct arena *arena, const char *folder, const char *name, size_t limit,
                       struct bytes *content, struct error *error);
int file_open_beneath(struct arena *arena, const char *folder, const char *name,
                      struct error *error); // or -1
// A descriptor of an empty file in `folder` that has no name, or -1.
int file_nameless(const char *folder);
// Makes the folders above `path`, and a file that must not exist yet.
bool file_create(const char *path, struct bytes content, mode_t mode, struct error *error);
// Makes the folders above `path`. After any failure it holds all of the old content or all of the new.
bool file_replace(const char *path, struct bytes content, mode_t mode, struct error *error);
bool file_exists(const char *path);

bool folder_exists(const char *path);
bool folder_make(const char *path, struct error *error); // with its parents
// A private folder under TMPDIR that is removed with the arena. NULL on failure.
const char *folder_temporary(struct arena *arena, const char *purpose, struct error *error);
const char *folder_temporary_in(struct arena *arena, const char *root, const char *name, struct error *error);
// The names in a folder, sorted, less "." and "..".
bool folder_list(struct arena *arena, const char *path, struct strings *names, struct error *error);
// Removes a tree of any depth, following no link.
void folder_remove(const char *path);

char *path_join(struct arena *arena, const char *folder, const char *name); // an absolute name wins
const char *path_name(const char *path);
char *path_folder(struct arena *arena, const char *path);
char *path_stem(struct arena *arena, const char *path); // the name less its last extension
char *path_real(struct arena *arena, const char *path); // NULL if it does not exist
// Resolves "." and ".." by spelling alone. NULL if the path is absolute or climbs out.
char *path_inside(struct arena *arena, const char *path);
bool path_is_under(const char *path, const char *folder);       // or equal; both must be real paths
char *path_find_program(struct arena *arena, const char *name); // on PATH; NULL if absent
char *path_search(struct arena *arena, const char *folders, const char *name);

#endif
