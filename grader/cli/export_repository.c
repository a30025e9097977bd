#include "cli/export_repository.h"

#include "base/file.h"
#include "base/text.h"
#include "course/handout.h"
#include "course/packing.h"

#include <stdio.h>

static bool gather_own_files(struct arena *arena, struct workflow workflow, const char *folder,
                             struct bundle *bundle, struct error *error)
{
    if (!packing_add_template(arena, bundle, workflow.name, workflow.template, error) ||
        !packing_add_grader(arena, bundle, ".warpgrade/warpgrade.tar.gz", error))
        return false;
    for (size_t i = 0; i < bundle->count; i++)
        if (file_exists(path_join(arena, folder, bundle->files[i].name)))
            return error_usage(error, "%s has %s already; choose a new folder", folder,
                               bundle->files[i].name);
    // The instructor's own stay.
    if (!file_exists(path_join(arena, folder, "README.md")) &&
        !packing_add_template(arena, bundle, "README.md", "student-readme.md", error))
        return false;
    if (!file_exists(path_join(arena, folder, ".gitignore")))
        bundle_add(arena, bundle, ".", (struct source_file){".gitignore", bytes_of("/.warpgrade-build/\n")},
                   NULL);
    return true;
}

enum exit_status export_repository(struct invocation *invocation, struct workflow workflow,
                                   struct error *error)
{
    struct arena *arena = invocation->arena;
    const char *folder = invocation->operands.items[0];
    struct strings names = {invocation->operands.items + 1, invocation->operands.count - 1}, written = {0};
    struct machine machine;
    struct bundle bundle = {0};
    if (!settings_open_machine(arena, &invocation->settings, &machine, error) ||
        !gather_own_files(arena, workflow, folder, &bundle, error) ||
        !handout_write(arena, &machine, names, folder, &written, error) ||
        !bundle_write(arena, &bundle, folder, error))
        return error->status;
    printf("Wrote %zu exercise%s and %s to %s, with no solution or hidden check.\n"
           "Commit all of it to the repository that students copy.\n",
           written.count, text_plural(written.count), workflow.name, text_printable(arena, bytes_of(folder)));
    return EXIT_PASSED;
}
