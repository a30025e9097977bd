#include "course/bundle.h"

#include "base/file.h"

#include <stdio.h>
#include <sys/stat.h>

bool bundle_add(struct arena *arena, struct bundle *bundle, const char *folder, struct source_file file,
                struct error *error)
{
    const char *name = path_inside(arena, path_join(arena, folder, file.name));
    if (!name)
        return error_usage(error, "%s lies outside the course; move it into %s/", file.name, folder);
    for (size_t i = 0; i < bundle->count; i++)
        if (strcmp(bundle->files[i].name, name) == 0)
            return bytes_equal(bundle->files[i].content, file.content) ||
                   error_usage(error, "two different files would both be %s", name);
    *ARENA_PUSH(arena, bundle->files, bundle->count) = (struct source_file){name, file.content};
    return true;
}

bool bundle_add_all(struct arena *arena, struct bundle *bundle, const char *folder,
                    const struct source_file *files, size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!bundle_add(arena, bundle, folder, files[i], error))
            return false;
    return true;
}

struct bundle bundle_lacking(struct arena *arena, const struct bundle *bundle, const char *folder)
{
    struct bundle lacking = {0};
    for (size_t i = 0; i < bundle->count; i++) {
        const char *path = path_join(arena, folder, bundle->files[i].name);
        struct stat status;
        struct bytes present;
        if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
            !file_read(arena, path, bundle->files[i].content.size, &present, NULL) ||
            !bytes_equal(present, bundle->files[i].content))
            *ARENA_PUSH(arena, lacking.files, lacking.count) = bundle->files[i];
    }
    return lacking;
}

// Lists the folders above `path` that do not exist yet, the outermost first.
static void add_missing_folders(struct arena *arena, const char *path, struct strings *made)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *folder = arena_strndup(arena, path, (size_t)(slash - path));
        if (!folder_exists(folder) && !file_exists(folder))
            strings_add(arena, made, folder);
    }
}

bool bundle_write(struct arena *arena, const struct bundle *bundle, const char *folder, struct error *error)
{
    struct strings made = {0};
    for (size_t i = 0; i < bundle->count; i++) {
        const char *path = path_join(arena, folder, bundle->files[i].name);
        add_missing_folders(arena, path, &made);
        if (!file_create(path, bundle->files[i].content, 0666, error)) {
            while (made.count)
                remove(made.items[--made.count]);
            return false;
        }
        strings_add(arena, &made, path);
    }
    return true;
}
