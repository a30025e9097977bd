#include "course/packing.h"

#include "base/file.h"
#include "base/install.h"
#include "intake/archive.h"

#define LARGEST_FILE (256 * MIB)

bool packing_add_path(struct arena *arena, struct bundle *bundle, const char *name, const char *path,
                      struct error *error)
{
    struct source_file file = {.name = name};
    if (!folder_exists(path))
        return file_read(arena, path, LARGEST_FILE, &file.content, error) &&
               bundle_add(arena, bundle, ".", file, error);
    struct strings names;
    if (!folder_list(arena, path, &names, error))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (names.items[i][0] != '.' &&
            !packing_add_path(arena, bundle, path_join(arena, name, names.items[i]),
                              path_join(arena, path, names.items[i]), error))
            return false;
    return true;
}

static bool add_own(struct arena *arena, struct bundle *bundle, const char *name, const char *own,
                    struct error *error)
{
    struct error problem = {0};
    return packing_add_path(arena, bundle, name, path_join(arena, install_data_folder(arena), own),
                            &problem) ||
           error_machine(error, "this installation is not whole: %s", problem.message);
}

bool packing_add_template(struct arena *arena, struct bundle *bundle, const char *name, const char *template,
                          struct error *error)
{
    return add_own(arena, bundle, name, path_join(arena, "platforms", template), error);
}

bool packing_zip(struct arena *arena, const struct bundle *bundle, struct bytes *zip, struct error *error)
{
    return archive_pack(arena, bundle->files, bundle->count, ARCHIVE_ZIP, zip, error);
}

bool packing_add_grader(struct arena *arena, struct bundle *bundle, const char *name, struct error *error)
{
    static const char *const parts[] = {"Makefile", "action.yml", "grader", "mk", "scripts/setup"};
    struct bundle source = {0};
    struct source_file packed = {.name = name};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!add_own(arena, &source, parts[i], parts[i], error))
            return false;
    return archive_pack(arena, source.files, source.count, ARCHIVE_TAR_GZ, &packed.content, error) &&
           bundle_add(arena, bundle, ".", packed, error);
}
