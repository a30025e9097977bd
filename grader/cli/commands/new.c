#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "course/new_exercise.h"
#include "course/verify.h"

#include <stdio.h>

enum {
    MOST_LISTED_FILES = 12
};

// A course that lies inside the assignment's folder is no part of it.
static struct strings folders_to_skip(const struct invocation *invocation, const char *from)
{
    struct arena *arena = invocation->arena;
    struct strings skipped = settings_secrets(arena, &invocation->settings);
    strings_add(arena, &skipped, invocation->settings.course);
    strings_add(arena, &skipped, path_join(arena, invocation->settings.course, "exercises"));
    const char *starter = flag_value(invocation, "--starter");
    if (starter && folder_exists(from) && path_real(arena, starter))
        strings_add(arena, &skipped, path_real(arena, starter));
    return skipped;
}

// Operands after the name are more files for --submit, or else for --from.
static bool read_assignment(const struct invocation *invocation, struct assignment *assignment,
                            struct run_cases *cases, struct error *error)
{
    struct arena *arena = invocation->arena;
    const char *name = invocation->operands.items[0];
    struct assignment_paths paths = {
        .from = flag_values(invocation, "--from"),
        .submit = flag_values(invocation, "--submit"),
        .starter = flag_value(invocation, "--starter"),
        .command = flag_value(invocation, "--build"),
        .program = flag_value(invocation, "--program"),
        .flags = flag_values(invocation, "--nvcc-flag"),
    };
    if (!paths.from.count)
        return error_usage(error, "new needs a working solution: warpgrade new %s --from solution.cu", name);
    strings_extend(arena, paths.submit.count ? &paths.submit : &paths.from,
                   (struct strings){invocation->operands.items + 1, invocation->operands.count - 1});
    paths.secrets = folders_to_skip(invocation, paths.from.items[0]);
    struct case_flags flags = {
        .arguments = invocation->passed_on,
        .cases = flag_values(invocation, "--case"),
        .datasets = flag_value(invocation, "--datasets"),
        .input = flag_value(invocation, "--stdin"),
        .files = flag_values(invocation, "--input"),
    };
    return assignment_read(arena, name, &paths, assignment, error) &&
           cases_read(arena, &flags, assignment, cases, error);
}

static void report_starter(void *context, struct arena *arena, const struct verification *verification)
{
    (void)context;
    printf("\n%s", verification_text(arena, verification, 0));
}

static void print_made(struct arena *arena, const char *course, const char *name,
                       const struct new_exercise *made)
{
    const char *given = arena_printf(arena, "rubrics/%s/", name);
    size_t unlisted = 0;
    for (size_t i = 0; i < made->files.count; i++) {
        const char *file = made->files.files[i].name;
        if (made->files.count > MOST_LISTED_FILES && starts_with(file, given))
            unlisted++;
        else
            printf("Wrote %s\n", text_printable(arena, bytes_of(path_join(arena, course, file))));
    }
    if (unlisted)
        printf("Wrote %zu file%s in %s\n", unlisted, text_plural(unlisted),
               text_printable(arena, bytes_of(path_join(arena, course, given))));
    printf("\n%s", text_printable(arena, made->rubric));
    for (size_t i = 0; i < made->notes.count; i++)
        printf("%sNote: %s\n", i ? "" : "\n", text_printable(arena, bytes_of(made->notes.items[i])));
    fflush(stdout);
}

static enum exit_status run_new(struct invocation *invocation, struct error *error)
{
    struct arena *arena = invocation->arena;
    const char *name = invocation->operands.items[0];
    const char *folder = invocation->settings.course, *as_given = flag_value(invocation, "--course");
    struct assignment assignment;
    struct run_cases cases = {0};
    struct machine machine;
    struct new_exercise made;
    if (!new_exercise_check_name(arena, folder, name, error) ||
        !read_assignment(invocation, &assignment, &cases, error) ||
        !settings_open_machine(arena, &invocation->settings, &machine, error) ||
        !new_exercise_make(arena, &machine, name, &assignment, cases, &made, error))
        return error->status;
    print_made(arena, as_given ? as_given : folder, name, &made);

    struct course course;
    struct verify_request request = {.machine = &machine, .course = &course, .report = report_starter};
    if (!course_open(arena, folder, (struct strings){invocation->operands.items, 1}, &course, error) ||
        !verify_course(arena, &request, error))
        return error->status;
    printf("\nState the task at the top of the starter, add hints, and look for gaps with\n\n"
           "    warpgrade verify %s --mutants%s\n",
           course_word(arena, name), course_flag(arena, folder));
    return EXIT_PASSED;
}

const struct command command_new = {
    .name = "new",
    .order = 30,
    .summary = "make an exercise from a working solution",
    .operands = "NAME --from SOLUTION [--submit FILE...] [-- ARGS]",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .passes_on = true,
    .description =
        "Runs the solution, with ARGS if given, and adds it to the course with a rubric that it passes "
        "and a starter. The starter leaves out what lies between // BEGIN SOLUTION and // END SOLUTION, "
        "or without those, each kernel's body. It never overwrites a file.\n"
        "From a whole assignment's folder it finds the build, takes the files that --submit names as the "
        "students' own, and provides the rest.",
    .example =
        "warpgrade new saxpy --from saxpy.cu --course my-course\n"
        "warpgrade new scan --from lab3 --submit src/scan.cu --case 100 --case 4097 --course my-course",
    .common_flags = FLAGS_COURSE | FLAGS_MAKES_COURSE | FLAGS_MACHINE,
    .flags =
        (const struct flag[]){
            {"--from", "SOLUTION", "a .cu file, several files, a notebook, or an assignment's folder", 0},
            {"--submit", "FILE...",
             "the files or folders that students write (default: those with marks, or else with kernels)", 0},
            {"--starter", "PATH",
             "your own starter: a file, a notebook, or a folder laid out as the solution is", 0},
            {"--build", "COMMAND", "what builds the folder (default: from its Makefile or CMakeLists.txt)",
             0},
            {"--program", "PATH", "the program that the build makes, if it makes several", 0},
            {"--nvcc-flag", "FLAG", "pass a flag to nvcc, such as -DN=64; may be repeated", 0},
            {"--case", "ARGS", "one way to run it, such as '100 in.txt' or '< in.txt'; may be repeated", 0},
            {"--datasets", "DIR",
             "run it once for each entry of DIR, which takes the place of {dataset} in ARGS", 0},
            {"--stdin", "FILE", "what the program reads from its standard input", 0},
            {"--input", "FILE", "a file or folder that the program opens; may be repeated", 0},
            {0},
        },
    .run = run_new,
};
