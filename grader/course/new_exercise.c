#include "course/new_exercise.h"

#include "base/file.h"
#include "base/text.h"
#include "course/draft.h"
#include "course/verify.h"
#include "cxx/lexer.h"

#include <ctype.h>

#define MOST_NAME_BYTES 100

struct maker {
    struct arena *arena;
    const struct machine *machine;
    const char *name;
    const struct assignment *assignment;
    struct draft draft;
    struct new_exercise *made;
    struct error *error;
};

bool new_exercise_check_name(struct arena *arena, const char *course, const char *name, struct error *error)
{
    bool valid = *name && *name != '-' && strlen(name) <= MOST_NAME_BYTES && text_is_utf8(bytes_of(name));
    for (const char *at = name; *at; at++)
        valid &= isalnum((unsigned char)*at) || *at == '_' || *at == '-' || (*at & 0x80);
    if (!valid)
        return error_usage(
            error, "'%s' cannot name an exercise: use letters, digits, _ and -, as in vector_add", name);
    struct strings taken = rubric_names(arena, course);
    for (size_t i = 0; i < taken.count; i++)
        if (strcmp(text_fold(arena, taken.items[i]), text_fold(arena, name)) == 0)
            return error_usage(error, "%s already has the exercise %s, and nothing was changed", course,
                               taken.items[i]);
    return true;
}

// A starter with no comment at its top gets one that says what is graded.
static void add_task(struct maker *maker)
{
    struct source_file *file = &maker->assignment->starter.files[0];
    struct lexemes lexemes = lexer_scan(maker->arena, file->content, true);
    if (lexemes.count && lexemes.items[0].kind == LEXEME_COMMENT)
        return;
    struct buffer text = {0};
    buffer_add_string(&text, "// Fill in each TODO. The grader checks:\n");
    for (size_t i = 0; i < maker->draft.check_count; i++)
        if (!maker->draft.checks[i].dropped)
            buffer_printf(&text, "//   - %s\n",
                          text_excerpt(maker->arena, bytes_of(maker->draft.checks[i].name), 200));
    buffer_add_char(&text, '\n');
    buffer_add(&text, file->content.data, file->content.size);
    file->content = buffer_take(&text, maker->arena);
}

// Files with headers get a folder of their own, so that two exercises' headers cannot clash.
static bool add_sources(struct maker *maker, struct bundle *bundle, const char *part,
                        const struct submission *files)
{
    struct arena *arena = maker->arena;
    bool keeps_names = maker->assignment->keeps_names;
    const char *folder = files->file_count > 1 || keeps_names ? path_join(arena, part, maker->name) : part;
    struct source_file main_file = {keeps_names ? files->files[0].name
                                                : arena_printf(arena, "%s.cu", maker->name),
                                    files->files[0].content};
    return bundle_add(arena, bundle, folder, main_file, maker->error) &&
           bundle_add_all(arena, bundle, folder, files->files + 1, files->file_count - 1, maker->error);
}

static bool add_given_files(struct maker *maker, struct bundle *bundle, struct run_cases cases)
{
    struct arena *arena = maker->arena;
    const char *folder = path_join(arena, "rubrics", maker->name);
    bool added = bundle_add_all(arena, bundle, folder, maker->assignment->provided,
                                maker->assignment->provided_count, maker->error);
    for (const struct run_case *run = cases.items; run < cases.items + cases.count; run++) {
        for (size_t i = 0; added && i <= run->file_count; i++) {
            const struct case_file *file = i < run->file_count ? &run->files[i] : &run->input;
            added = !file->stored ||
                    bundle_add(arena, bundle, folder, (struct source_file){file->stored, file->file.content},
                               maker->error);
        }
    }
    return added;
}

static bool drop_failed_checks(struct maker *maker, const struct result *result)
{
    bool dropped = false;
    for (size_t i = 0, graded = 0; i < maker->draft.check_count && graded < result->check_count; i++) {
        struct drafted_check *check = &maker->draft.checks[i];
        if (check->dropped)
            continue;
        const struct check_result *outcome = &result->checks[graded++];
        if (outcome->verdict != VERDICT_FAILED)
            continue;
        dropped = true;
        if (check->on_device) {
            check->on_device = false;
            continue;
        }
        check->dropped = true;
        strings_add(maker->arena, &maker->made->notes,
                    arena_printf(maker->arena,
                                 "Left out \"%s\", which another run of the solution failed: %s", check->name,
                                 outcome->shown.message ? outcome->shown.message : ""));
    }
    return dropped;
}

static bool has_checks(const struct draft *draft)
{
    for (size_t i = 0; i < draft->check_count; i++)
        if (!draft->checks[i].dropped)
            return true;
    return false;
}

// Tries the draft in a course of its own, and drops checks until the solution passes.
static bool settle_rubric(struct maker *maker, const struct bundle *sources)
{
    struct arena *arena = maker->arena;
    const char *course = folder_temporary(arena, "draft", maker->error);
    if (!course || !bundle_write(arena, sources, course, maker->error))
        return false;
    const char *path = arena_printf(arena, "%s/rubrics/%s.yaml", course, maker->name), *mistakes;
    while (has_checks(&maker->draft)) {
        maker->made->rubric = draft_text(arena, &maker->draft);
        if (!file_replace(path, maker->made->rubric, 0600, maker->error))
            return false;
        const struct rubric *rubric = rubric_load_named(arena, course, maker->name, &mistakes);
        if (!rubric)
            return error_machine(maker->error, "the drafted rubric cannot be read:\n%s", mistakes);
        struct result result;
        verify_solution(arena, maker->machine, rubric, &result);
        if (result.verdict == VERDICT_PASSED)
            return true;
        if (!drop_failed_checks(maker, &result))
            return error_machine(maker->error, "the solution cannot be graded: %s",
                                 result.reason ? result.reason : "its checks were skipped");
    }
    return error_usage(maker->error,
                       "the solution launches, prints and writes nothing that is the same in two runs. %s",
                       strings_join(arena, maker->made->notes, " "));
}

static bool write_exercise(struct maker *maker)
{
    struct arena *arena = maker->arena;
    struct bundle *files = &maker->made->files;
    const char *course = maker->machine->settings.course;
    struct source_file rubric = {arena_printf(arena, "%s.yaml", maker->name), maker->made->rubric};
    add_task(maker);
    if (!add_sources(maker, files, "exercises", &maker->assignment->starter) ||
        !bundle_add(arena, files, "rubrics", rubric, maker->error))
        return false;
    // The solution may be in its place already.
    *files = bundle_lacking(arena, files, course);
    for (size_t i = 0; i < files->count; i++)
        if (file_exists(path_join(arena, course, files->files[i].name)))
            return error_usage(maker->error, "%s/%s already exists, and nothing was changed", course,
                               files->files[i].name);
    return bundle_write(arena, files, course, maker->error);
}

bool new_exercise_make(struct arena *arena, const struct machine *machine, const char *name,
                       const struct assignment *assignment, struct run_cases cases, struct new_exercise *made,
                       struct error *error)
{
    *made = (struct new_exercise){0};
    struct maker maker = {arena, machine, name, assignment, .made = made, .error = error};
    struct sample sample;
    if (!add_sources(&maker, &made->files, "solutions", &assignment->solution) ||
        !add_given_files(&maker, &made->files, cases) ||
        !sample_take(arena, machine, assignment, cases, &sample, error))
        return false;
    maker.draft = draft_from_sample(arena, name, &sample);
    strings_extend(arena, &made->notes, assignment->notes);
    strings_extend(arena, &made->notes, maker.draft.notes);
    return settle_rubric(&maker, &made->files) && write_exercise(&maker);
}
