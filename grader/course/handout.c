#include "course/handout.h"

#include "base/file.h"
#include "base/pool.h"
#include "course/bundle.h"
#include "course/course.h"
#include "course/cut.h"
#include "grade/grade.h"

// Any number would do: grades of record draw seeds of their own.
#define HANDOUT_SEED 1

struct freezing {
    struct machine machine;
    const struct course *course;
};

static uint32_t seed_for(const struct machine *machine, const struct rubric *rubric)
{
    if (machine->settings.seed_given)
        return machine->settings.seed;
    return rubric->pins_seed ? rubric->seed : HANDOUT_SEED;
}

static bool check_folder(struct arena *arena, const char *folder, struct error *error)
{
    static const char *const parts[] = {"exercises", "rubrics", "solutions"};
    if (!*folder || file_exists(folder))
        return error_usage(error, "'%s' is not a folder", folder);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (path_real(arena, path_join(arena, folder, parts[i])))
            return error_usage(error,
                               "%s already has %s/. Name a new folder, or remove the old handout first",
                               folder, parts[i]);
    return true;
}

static bool add_sources(struct arena *arena, const struct machine *machine, const struct rubric *rubric,
                        struct bundle *bundle, struct error *error)
{
    struct starter starter;
    if (!course_starter(arena, machine->settings.course, rubric, &starter, error))
        return false;
    struct source_file text = {arena_printf(arena, "%s.yaml", rubric->name),
                               rubric_handout(arena, rubric, seed_for(machine, rubric))};
    return bundle_add_all(arena, bundle, starter.files.folder, starter.files.files, starter.files.file_count,
                          error) &&
           bundle_add(arena, bundle, "rubrics", text, error) &&
           bundle_add_all(arena, bundle, "rubrics", rubric->visible_files, rubric->visible_file_count, error);
}

// Catches the author's slip of leaving a solution where a starter or a provided file should be.
static bool check_for_solutions(struct arena *arena, const struct course *course, const struct bundle *bundle,
                                struct error *error)
{
    for (size_t i = 0; i < bundle->count; i++) {
        const struct source_file *file = &bundle->files[i];
        if (starts_with(file->name, "solutions/"))
            return error_usage(error, "a visible check uses %s. If students may have it, move it to rubrics/",
                               file->name);
        if (cut_has_marks(arena, file->content))
            return error_usage(error, "%s still has a region marked as the solution", file->name);
        for (size_t e = 0; e < course->count; e++) {
            const struct submission *solution = &course->exercises[e].rubric->solution;
            if (solution->file_count == 1 && bytes_equal(solution->files[0].content, file->content))
                return error_usage(error, "%s is a copy of the solution of %s, so it cannot be handed out",
                                   file->name, course->exercises[e].name);
        }
    }
    return true;
}

// The output is a byte with the exit status, then the frozen results or the error's message.
static void freeze(void *context, struct arena *arena, size_t job, struct buffer *output)
{
    const struct freezing *freezing = context;
    const struct rubric *rubric = freezing->course->exercises[job].rubric;
    struct bytes frozen = rubric->frozen;
    struct error error = {EXIT_PASSED, ""};
    if (!grade_freeze(arena, &freezing->machine, rubric, seed_for(&freezing->machine, rubric), &frozen,
                      &error))
        frozen = bytes_of(error.message);
    else
        error.status = EXIT_PASSED;
    buffer_add_char(output, (char)error.status);
    buffer_add(output, frozen.data, frozen.size);
}

static bool add_frozen(struct arena *arena, const struct machine *machine, const struct course *course,
                       struct bundle *bundle, struct error *error)
{
    struct freezing freezing = {*machine, course};
    freezing.machine.jobs = 1;
    struct pool pool = {.job_count = course->count, .context = &freezing, .work = freeze};
    const struct pool_outcome *outcomes = pool_collect(arena, &pool, error);
    for (size_t i = 0; outcomes && i < course->count; i++) {
        const char *name = course->exercises[i].name;
        if (outcomes[i].death)
            return error_machine(error, "cannot run the solution of %s: %s", name, outcomes[i].death);
        struct bytes rest = {outcomes[i].output.data + 1, outcomes[i].output.size - 1};
        if (outcomes[i].output.data[0] != EXIT_PASSED)
            return (outcomes[i].output.data[0] == EXIT_USAGE ? error_usage : error_machine)(
                error, "cannot hand out %s: %.*s", name, (int)rest.size, rest.data);
        struct source_file frozen = {arena_printf(arena, "%s.frozen", name), rest};
        if (rest.size && !bundle_add(arena, bundle, "rubrics", frozen, error))
            return false;
    }
    return outcomes != NULL;
}

bool handout_write(struct arena *arena, const struct machine *machine, struct strings names,
                   const char *folder, struct strings *written, struct error *error)
{
    struct course course;
    struct bundle bundle = {0};
    *written = (struct strings){0};
    if (!check_folder(arena, folder, error) ||
        !course_open(arena, machine->settings.course, names, &course, error) ||
        !course_require_sound(&course, error))
        return false;
    for (size_t i = 0; i < course.count; i++) {
        if (!add_sources(arena, machine, course.exercises[i].rubric, &bundle, error))
            return false;
        strings_add(arena, written, course.exercises[i].name);
    }
    return check_for_solutions(arena, &course, &bundle, error) &&
           add_frozen(arena, machine, &course, &bundle, error) && bundle_write(arena, &bundle, folder, error);
}
