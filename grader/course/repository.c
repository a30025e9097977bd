#include "course/repository.h"

#include "base/file.h"
#include "course/handout.h"
#include "course/packing.h"

bool repository_write(struct arena *arena, const struct machine *machine, struct workflow workflow,
                      struct strings names, const char *folder, struct strings *written, struct error *error)
{
    struct bundle bundle = {0};
    if (!packing_add_template(arena, &bundle, workflow.name, workflow.template, error) ||
        !packing_add_grader(arena, &bundle, ".warpgrade/warpgrade.tar.gz", error))
        return false;
    for (size_t i = 0; i < bundle.count; i++)
        if (file_exists(path_join(arena, folder, bundle.files[i].name)))
            return error_usage(error, "%s has %s already; choose a new folder", folder, bundle.files[i].name);
    // The instructor's own stay.
    if (!file_exists(path_join(arena, folder, "README.md")) &&
        !packing_add_template(arena, &bundle, "README.md", "student-readme.md", error))
        return false;
    if (!file_exists(path_join(arena, folder, ".gitignore")))
        bundle_add(arena, &bundle, ".", (struct source_file){".gitignore", bytes_of("/.warpgrade-build/\n")},
                   NULL);
    return handout_write(arena, machine, names, folder, written, error) &&
           bundle_write(arena, &bundle, folder, error);
}
