#include "base/file.h"
#include "base/text.h"
#include "cli/grade_answers.h"
#include "course/packing.h"

#include <stdio.h>

// A file or folder that is named after an exercise belongs to that one; the rest may serve any.
static bool add_course(struct arena *arena, struct bundle *bundle, const char *course, struct strings names,
                       struct error *error)
{
    static const char *const parts[] = {"rubrics", "solutions"};
    struct strings all = rubric_names(arena, course), entries;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        folder_list(arena, path_join(arena, course, parts[i]), &entries, NULL);
        for (size_t j = 0; j < entries.count; j++) {
            const char *stem = path_stem(arena, entries.items[j]),
                       *name = path_join(arena, parts[i], entries.items[j]);
            if (entries.items[j][0] != '.' && (strings_contain(names, stem) || !strings_contain(all, stem)) &&
                !packing_add_path(arena, bundle, path_join(arena, "course", name),
                                  path_join(arena, course, name), error))
                return false;
        }
    }
    return true;
}

// Loads each rubric from a copy of what will travel, so that a file left behind is noticed here.
static bool check_course(struct arena *arena, const struct bundle *bundle, const char *course,
                         struct strings names, struct error *error)
{
    const char *copy = folder_temporary(arena, "export", error), *mistakes;
    if (!copy || !bundle_write(arena, bundle, copy, error))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const struct rubric *rubric = rubric_load_named(arena, course, names.items[i], &mistakes);
        if (!grading_accept_rubric(rubric, mistakes, error))
            return false;
        if (rubric->device == DEVICE_GPU)
            return error_usage(error, "%s pins `device: gpu`, and Gradescope has no GPU", rubric->path);
        if (!rubric_load_named(arena, path_join(arena, copy, "course"), names.items[i], &mistakes))
            return error_usage(error,
                               "%s names a file outside rubrics/ and solutions/. Move it into rubrics/%s/",
                               rubric->path, names.items[i]);
    }
    return true;
}

static enum exit_status export_gradescope(struct invocation *invocation, struct error *error)
{
    struct arena *arena = invocation->arena;
    struct strings names = {0};
    for (size_t i = 0; i < invocation->operands.count; i++)
        if (!strings_contain(names, invocation->operands.items[i]))
            strings_add(arena, &names, invocation->operands.items[i]);
    const char *course = invocation->settings.course, *path = flag_value(invocation, "--out");
    path = !path ? "autograder.zip" : folder_exists(path) ? path_join(arena, path, "autograder.zip") : path;
    struct bundle bundle = {0};
    struct bytes zip;
    bundle_add(arena, &bundle, ".",
               (struct source_file){"exercises.txt",
                                    bytes_of(arena_printf(arena, "%s\n", strings_join(arena, names, "\n")))},
               NULL);
    if (!add_course(arena, &bundle, course, names, error) ||
        !check_course(arena, &bundle, course, names, error) ||
        !packing_add_template(arena, &bundle, "setup.sh", "gradescope/setup.sh", error) ||
        !packing_add_template(arena, &bundle, "run_autograder", "gradescope/run_autograder", error) ||
        !packing_add_grader(arena, &bundle, "warpgrade.tar.gz", error) ||
        !packing_zip(arena, &bundle, &zip, error) || !file_replace(path, zip, 0600, error))
        return error->status;
    printf("Wrote %s. Upload it under Configure Autograder.\nIt holds the solutions: keep it from "
           "students.\n",
           text_printable(arena, bytes_of(path)));
    return EXIT_PASSED;
}

const struct command command_export_gradescope = {
    .name = "export gradescope",
    .order = 76,
    .summary = "write an autograder for Gradescope",
    .operands = "NAME...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .description =
        "Writes the zip for one Gradescope assignment, which grades these exercises, hidden checks too.",
    .example = "warpgrade export gradescope warp_starts vector_add --out homework-1.zip",
    .common_flags = FLAGS_COURSE,
    .flags = (const struct flag[]){{"--out", "FILE", "where to write it (default autograder.zip)", 'o'}, {0}},
    .run = export_gradescope,
};
