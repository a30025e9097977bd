#include "course/verify.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"

#include <stdio.h>

#define MOST_WORKERS 1024

struct printer {
    bool as_json;
    int name_width;
    size_t by_status[EXIT_UNGRADED + 1];
};

static void report(void *context, struct arena *arena, const struct verification *verification)
{
    struct printer *printer = context;
    printer->by_status[verification->status]++;
    if (printer->as_json)
        puts(json_format(arena, verification_json(verification), false).data);
    else
        fputs(verification_text(arena, verification, printer->name_width), stdout);
    fflush(stdout);
}

// Such a file is usually an exercise whose rubric is missing or misnamed.
static void warn_of_strays(struct arena *arena, const struct course *course, const char *part)
{
    struct strings files, owned = {0};
    for (size_t i = 0; i < course->count; i++) {
        const struct exercise *exercise = &course->exercises[i];
        strings_add(arena, &owned, arena_printf(arena, "%s.cu", exercise->name));
        if (exercise->rubric)
            strings_extend(arena, &owned, exercise->rubric->submit);
    }
    if (!folder_list(arena, path_join(arena, course->folder, part), &files, NULL))
        return;
    for (size_t i = 0; i < files.count; i++)
        if (ends_with(files.items[i], ".cu") && !strings_contain(owned, files.items[i]))
            fprintf(stderr, "warpgrade: %s/%s has no rubric, so it is no part of the course\n", part,
                    text_printable(arena, bytes_of(files.items[i])));
}

static enum exit_status run_verify(struct invocation *invocation, struct error *error)
{
    struct arena *arena = invocation->arena;
    struct printer printer = {0};
    struct course course;
    struct machine machine;
    long long workers = 0;
    if (!flag_asks_for_json(invocation, &printer.as_json, error) ||
        !flag_number(invocation, "--jobs", 1, MOST_WORKERS, &workers, error) ||
        !course_open(arena, invocation->settings.course, invocation->operands, &course, error) ||
        !settings_open_machine(arena, &invocation->settings, &machine, error))
        return error->status;
    if (invocation->operands.count == 0) {
        warn_of_strays(arena, &course, "exercises");
        warn_of_strays(arena, &course, "solutions");
    }
    printer.name_width = course_name_width(arena, &course);
    struct verify_request request = {&machine,     &course,  flag_given(invocation, "--mutants"),
                                     (int)workers, &printer, report};
    if (!verify_course(arena, &request, error))
        return error->status;
    if (!printer.as_json)
        printf("\n%zu of %zu exercise%s verified, with --seed %u.\n", printer.by_status[EXIT_PASSED],
               course.count, text_plural(course.count), machine.settings.seed);
    static const enum exit_status worst_first[] = {EXIT_USAGE, EXIT_FAILED, EXIT_UNGRADED};
    for (size_t i = 0; i < COUNT_OF(worst_first); i++)
        if (printer.by_status[worst_first[i]])
            return worst_first[i];
    return EXIT_PASSED;
}

const struct command command_verify = {
    .name = "verify",
    .order = 31,
    .summary = "test a course: solutions pass, starters fail",
    .operands = "[NAME...]",
    .most_operands = SIZE_MAX,
    .description =
        "For each exercise, or those named: the rubric loads, the solution gets full marks in under half "
        "of its limits, the starter compiles and fails, and so do kernels that do nothing or leave zeros. "
        "With "
        "--mutants, it also plants students' usual mistakes and lazy answers in each solution, and lists "
        "those "
        "that still get full marks.",
    .example = "warpgrade verify --course my-course\nwarpgrade verify vector_add --mutants",
    .common_flags = FLAGS_COURSE | FLAGS_MACHINE | FLAGS_SEED,
    .flags =
        (const struct flag[]){
            {"--mutants", NULL, "also try each solution with one mistake at a time", 0},
            {"--jobs", "N", "how many to grade at once (default: one for each core)", 'j'},
            {"--format", "FORMAT", "text (default) or json", 0},
            {0},
        },
    .run = run_verify,
};
