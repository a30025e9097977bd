#include "base/text.h"
#include "cli/command.h"
#include "course/course.h"
#include "course/progress.h"
#include "report/report.h"

#include <stdio.h>
#include <unistd.h>

#define LIST_VERSION 1

static const char *status_of(const struct exercise *exercise, const struct standing *standing)
{
    if (!exercise->rubric)
        return "broken";
    return standing->passed ? "passed" : standing->graded ? "failed" : "untried";
}

static const char *topic_of(const struct exercise *exercise)
{
    return exercise->rubric ? exercise->rubric->topic : NULL;
}

static void print_json(struct arena *arena, const struct course *course, const struct progress *progress)
{
    for (size_t i = 0; i < course->count; i++) {
        const struct exercise *exercise = &course->exercises[i];
        struct standing standing = progress_standing(progress, exercise->name);
        json_t *row =
            json_pack("{si sI so so so ss so so}", "version", LIST_VERSION, "number", (json_int_t)i + 1,
                      "exercise", json_text(exercise->name), "topic", json_text(topic_of(exercise)), "title",
                      json_text(exercise->rubric ? exercise->rubric->title : NULL), "status",
                      status_of(exercise, &standing), "score",
                      standing.graded ? json_quantity(standing.score) : json_null(), "max_score",
                      standing.graded ? json_quantity(standing.max_score) : json_null());
        puts(json_format(arena, row, false).data);
    }
}

static void print_row(struct arena *arena, size_t number, const struct exercise *exercise,
                      const struct standing *standing, int name_width)
{
    struct report_style style = report_style_for(STDOUT_FILENO);
    const char *name = text_printable(arena, bytes_of(exercise->name));
    const char *title = exercise->rubric ? exercise->rubric->title : "(its rubric has mistakes)";
    const char *status = standing->passed ? "passed"
                         : standing->graded
                             ? arena_printf(arena, "%g/%g", standing->score, standing->max_score)
                             : "";
    const char *colour = !style.colour ? "" : standing->passed ? "\033[32m" : "\033[33m";
    printf("%3zu  %s%*s  %s%-7s%s %s\n", number, name, name_width - (int)text_width(name), "", colour, status,
           style.colour ? "\033[0m" : "", text_excerpt(arena, bytes_of(title), 200));
}

static void print_text(struct arena *arena, const struct course *course, const struct progress *progress)
{
    int name_width = course_name_width(arena, course);
    size_t passed = 0;
    for (size_t i = 0; i < course->count; i++) {
        struct standing standing = progress_standing(progress, course->exercises[i].name);
        const char *topic = topic_of(&course->exercises[i]);
        if (!bytes_equal(bytes_of(topic), bytes_of(i ? topic_of(&course->exercises[i - 1]) : NULL)))
            printf("%s%s%s", i ? "\n" : "", text_excerpt(arena, bytes_of(topic), 200), topic ? "\n" : "");
        print_row(arena, i + 1, &course->exercises[i], &standing, name_width);
        passed += standing.passed;
    }
    printf("\n%zu of %zu passed.", passed, course->count);
    const struct exercise *next = course_next(arena, course->folder, progress, NULL);
    if (next)
        printf(" Next: warpgrade start %s%s", course_word(arena, next->name),
               course_flag(arena, course->folder));
    putchar('\n');
}

static enum exit_status run_list(struct invocation *invocation, struct error *error)
{
    struct arena *arena = invocation->arena;
    struct course course;
    bool as_json;
    if (!flag_asks_for_json(invocation, &as_json, error) ||
        !course_open(arena, invocation->settings.course, (struct strings){0}, &course, error))
        return error->status;
    const struct progress *progress = progress_read(arena, course.folder, error);
    if (!progress)
        return error->status;
    (as_json ? print_json : print_text)(arena, &course, progress);
    fflush(stdout);
    return course_require_sound(&course, error) ? EXIT_PASSED : error->status;
}

const struct command command_list = {
    .name = "list",
    .order = 20,
    .summary = "show the course, and what you have passed",
    .operands = "",
    .description = "Lists the exercises in order, under their topics. `check` records each grade, so the "
                   "list shows which you have "
                   "passed, and your best score on the others.",
    .example = "warpgrade list",
    .common_flags = FLAGS_COURSE,
    .flags = (const struct flag[]){{"--format", "FORMAT", "text (default) or json", 0}, {0}},
    .run = run_list,
};
