#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_OPEN_FOLDERS = 32
};

bool folder_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool folder_make(const char *path, struct error *error)
{
    if (folder_exists(path))
        return true;
    char partial[PATH_MAX];
    size_t size = strlen(path);
    if (size == 0 || size >= sizeof partial)
        return error_usage(error, "cannot make the folder '%s': its name is empty or too long", path);
    for (size_t end = 1; end <= size; end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        snprintf(partial, sizeof partial, "%.*s", (int)end, path);
        if (mkdir(partial, 0777) != 0) {
            int cause = errno;
            if (folder_exists(partial))
                continue;
            errno = cause;
            return error_errno(error, "cannot make the folder %s", partial);
        }
    }
    return true;
}

struct temporary {
    const char *path;
    pid_t owner;
};

// A forked worker inherits its parent's arenas, but not the duty to clean up after them.
static void remove_temporary(void *object)
{
    const struct temporary *temporary = object;
    if (temporary->owner == getpid())
        folder_remove(temporary->path);
}

const char *folder_temporary_in(struct arena *arena, const char *root, const char *name, struct error *error)
{
    char *path = arena_printf(arena, "%s/%s-XXXXXX", root, name);
    if (!mkdtemp(path) || !(path = path_real(arena, path))) {
        error_errno(error, "cannot make a folder in %s", root);
        return NULL;
    }
    struct temporary *temporary = ARENA_NEW(arena, struct temporary);
    *temporary = (struct temporary){path, getpid()};
    arena_defer(arena, remove_temporary, temporary);
    return path;
}

const char *folder_temporary(struct arena *arena, const char *purpose, struct error *error)
{
    const char *root = getenv("TMPDIR"), *name = arena_printf(arena, "warpgrade-%s", purpose);
    return folder_temporary_in(arena, root && folder_exists(root) ? root : "/tmp", name, error);
}

static bool is_dots(const char *name)
{
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

bool folder_list(struct arena *arena, const char *path, struct strings *names, struct error *error)
{
    *names = (struct strings){0};
    DIR *folder = opendir(path);
    if (!folder)
        return error_usage(error, "cannot read the folder %s: %s", path, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!is_dots(entry->d_name))
            strings_add(arena, names, arena_strdup(arena, entry->d_name));
    closedir(folder);
    strings_sort(names);
    return true;
}

struct removal {
    int root;
    unsigned long hoisted;
    bool progressed;
};

// Changes the mode through a descriptor that is known to be a folder, so that no link can redirect it.
static DIR *open_for_removal(int parent, const char *name)
{
    AUTO_CLOSE int handle = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (handle < 0 || fstat(handle, &status) != 0)
        return NULL;
    if ((status.st_mode & S_IRWXU) != S_IRWXU) {
        char path[64];
        snprintf(path, sizeof path, "/proc/self/fd/%d", handle);
        chmod(path, S_IRWXU);
    }
    int descriptor = openat(handle, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder)
        descriptor_close(&descriptor);
    return folder;
}

// A folder too deep to keep open is moved to the top, for the next pass.
static void remove_entry(struct removal *removal, int parent, const char *name, int depth)
{
    if (unlinkat(parent, name, 0) == 0 || unlinkat(parent, name, AT_REMOVEDIR) == 0) {
        removal->progressed = true;
        return;
    }
    DIR *folder = open_for_removal(parent, name);
    if (!folder)
        return;
    if (depth == 0)
        removal->root = dirfd(folder);
    if (depth == MOST_OPEN_FOLDERS) {
        char hoisted[48];
        snprintf(hoisted, sizeof hoisted, ".hoisted-%lu", removal->hoisted++);
        if (renameat(parent, name, removal->root, hoisted) == 0 || errno == ENOTEMPTY || errno == ENOTDIR)
            removal->progressed = true;
    } else {
        for (const struct dirent *entry; (entry = readdir(folder));)
            if (!is_dots(entry->d_name))
                remove_entry(removal, dirfd(folder), entry->d_name, depth + 1);
    }
    closedir(folder);
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0)
        removal->progressed = true;
}

void folder_remove(const char *path)
{
    int cause = errno;
    struct removal removal = {0};
    do {
        removal.progressed = false;
        remove_entry(&removal, AT_FDCWD, path, 0);
    } while (removal.progressed);
    errno = cause;
}
