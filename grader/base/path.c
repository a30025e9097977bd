#include "base/file.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

char *path_join(struct arena *arena, const char *folder, const char *name)
{
    if (name[0] == '/' || folder[0] == '\0' || strcmp(folder, ".") == 0)
        return arena_strdup(arena, name);
    return arena_printf(arena, "%s%s%s", folder, ends_with(folder, "/") ? "" : "/", name);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return arena_strdup(arena, ".");
    return arena_strndup(arena, path, slash == path ? 1 : (size_t)(slash - path));
}

char *path_stem(struct arena *arena, const char *path)
{
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return arena_strndup(arena, name, dot && dot != name ? (size_t)(dot - name) : strlen(name));
}

char *path_real(struct arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    return arena_strdup(arena, realpath(path, resolved));
}

char *path_inside(struct arena *arena, const char *path)
{
    if (path[0] == '/')
        return NULL;
    char *clean = arena_alloc(arena, strlen(path) + 1);
    size_t size = 0;
    for (const char *part = path; *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        if (length == 2 && starts_with(part, "..")) {
            if (size == 0)
                return NULL;
            const char *slash = memrchr(clean, '/', size);
            size = slash ? (size_t)(slash - clean) : 0;
        } else if (length != 1 || part[0] != '.') {
            if (size)
                clean[size++] = '/';
            memcpy(clean + size, part, length);
            size += length;
        }
        part += length;
    }
    clean[size] = '\0';
    return clean;
}

bool path_is_under(const char *path, const char *folder)
{
    size_t size = strlen(folder);
    return starts_with(path, folder) && (path[size] == '/' || path[size] == '\0' || ends_with(folder, "/"));
}

char *path_search(struct arena *arena, const char *folders, const char *name)
{
    for (const char *part = folders; *part; part += strspn(part, ":")) {
        size_t length = strcspn(part, ":");
        char *path = path_join(arena, arena_strndup(arena, part, length), name);
        // A relative entry could name a program inside a submission.
        if (path[0] == '/' && access(path, X_OK) == 0 && !folder_exists(path))
            return path;
        part += length;
    }
    return NULL;
}

char *path_find_program(struct arena *arena, const char *name)
{
    const char *folders = getenv("PATH");
    return path_search(arena, folders ? folders : "/usr/bin:/bin", name);
}
