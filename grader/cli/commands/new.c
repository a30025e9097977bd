#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "course/new_exercise.h"
#include "course/verify.h"

#include <stdio.h>

static bool read_input(struct arena *arena, const char *path, const char *name, struct source_file *file,
                       struct error *error)
{
    file->name = name;
    return file_read(arena, path, SUBMISSION_TOTAL_LIMIT, &file->content, error);
}

static bool read_inputs(struct invocation *invocation, struct sample_inputs *inputs, struct error *error)
{
    struct arena *arena = invocation->arena;
    *inputs = (struct sample_inputs){.arguments = invocation->passed_on};
    struct strings paths = flag_values(invocation, "--input");
    for (size_t i = 0; i < paths.count; i++) {
        // The program will look for data/a.txt under that name, as it does when run by hand.
        const char *inside = path_inside(arena, paths.items[i]);
        if (!read_input(arena, paths.items[i], inside ? inside : path_name(paths.items[i]),
                        ARENA_PUSH(arena, inputs->files, inputs->file_count), error))
            return false;
    }
    const char *input = flag_value(invocation, "--stdin");
    return !input || read_input(arena, input, "stdin.txt", &inputs->input, error);
}

static void report_starter(void *context, struct arena *arena, const struct verification *verification)
{
    (void)context;
    printf("\n%s", verification_text(arena, verification, 0));
}

static void print_made(struct arena *arena, const char *course, const struct new_exercise *made)
{
    for (size_t i = 0; i < made->files.count; i++)
        printf("Wrote %s\n",
               text_printable(arena, bytes_of(path_join(arena, course, made->files.files[i].name))));
    printf("\n%s", text_printable(arena, made->rubric));
    for (size_t i = 0; i < made->notes.count; i++)
        printf("%sNote: %s\n", i ? "" : "\n", text_printable(arena, bytes_of(made->notes.items[i])));
    fflush(stdout);
}

static enum exit_status run_new(struct invocation *invocation, struct error *error)
{
    struct arena *arena = invocation->arena;
    const char *name = invocation->operands.items[0], *solution = flag_value(invocation, "--from");
    const char *folder = invocation->settings.course, *as_given = flag_value(invocation, "--course");
    if (!solution) {
        error_usage(error, "new needs a working solution: warpgrade new %s --from solution.cu", name);
        return error->status;
    }
    struct sample_inputs inputs;
    struct machine machine;
    struct new_exercise made;
    if (!new_exercise_check_name(arena, folder, name, error) || !read_inputs(invocation, &inputs, error) ||
        !settings_open_machine(arena, &invocation->settings, &machine, error) ||
        !new_exercise_make(arena, &machine, name, solution, &inputs, &made, error))
        return error->status;
    print_made(arena, as_given ? as_given : folder, &made);

    struct course course;
    struct verify_request request = {.machine = &machine, .course = &course, .report = report_starter};
    if (!course_open(arena, folder, invocation->operands, &course, error) ||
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
    .operands = "NAME --from SOLUTION [-- ARGS]",
    .least_operands = 1,
    .most_operands = 1,
    .passes_on = true,
    .description =
        "Runs the solution, with ARGS if given, and adds it to the course with a rubric that it passes "
        "and a starter. The starter leaves out what lies between // BEGIN SOLUTION and // END SOLUTION, "
        "or without those, each kernel's body. It never overwrites a file.",
    .example = "warpgrade new saxpy --from saxpy.cu --course my-course",
    .common_flags = FLAGS_COURSE | FLAGS_MAKES_COURSE | FLAGS_MACHINE,
    .flags =
        (const struct flag[]){
            {"--from", "SOLUTION", "the .cu file to learn from", 0},
            {"--stdin", "FILE", "what the program reads from its standard input", 0},
            {"--input", "FILE", "a file that the program opens; repeatable", 0},
            {0},
        },
    .run = run_new,
};
