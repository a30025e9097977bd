#include "course/author.h"

#include "base/file.h"
#include "base/text.h"
#include "course/cut.h"
#include "course/draft.h"
#include "course/verify.h"
#include "cxx/gather.h"
#include "cxx/lexer.h"

#include <ctype.h>

#define MOST_NAME_BYTES 100

struct author {
    struct arena *arena;
    const struct machine *machine;
    const char *name;
    struct submission solution, starter;
    struct draft draft;
    struct authored *authored;
    struct error *error;
};

bool author_check_name(struct arena *arena, const char *course, const char *name, struct error *error)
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

static bool read_solution(struct author *author, const char *path)
{
    if (!submission_from_path(author->arena, path, (struct strings){0}, &author->solution, author->error))
        return false;
    if (author->solution.refusal)
        return error_usage(author->error, "%s", author->solution.refusal);
    return true;
}

static bool cut_starter(struct author *author)
{
    struct arena *arena = author->arena;
    const struct submission *solution = &author->solution;
    bool marked = false;
    for (size_t i = 0; i < solution->file_count; i++)
        marked |= cut_has_marks(arena, solution->files[i].content);
    size_t kernels = 0;
    for (size_t i = 0; i < solution->file_count; i++) {
        struct source_file *file = ARENA_PUSH(arena, author->starter.files, author->starter.file_count);
        file->name = solution->files[i].name;
        if (!cut_marked(arena, &solution->files[i], &file->content, author->error))
            return false;
        if (!marked)
            file->content = cut_kernels(arena, file->content, &kernels);
    }
    if (!marked && kernels == 0)
        return error_usage(
            author->error,
            "%s has no kernel to leave to the student. Put // BEGIN SOLUTION and // END SOLUTION "
            "around what they are to write",
            solution->files[0].name);
    if (!marked)
        strings_add(
            arena, &author->authored->notes,
            "The solution has no // BEGIN SOLUTION and // END SOLUTION, so the starter leaves out each "
            "kernel's body.");
    return true;
}

// A starter with no comment at its top gets one that says what is graded.
static void add_task(struct author *author)
{
    struct source_file *file = &author->starter.files[0];
    struct lexemes lexemes = lexer_scan(author->arena, file->content, true);
    if (lexemes.count && lexemes.items[0].kind == LEXEME_COMMENT)
        return;
    struct buffer text = {0};
    buffer_add_string(&text, "// Fill in each TODO. The grader checks:\n");
    for (size_t i = 0; i < author->draft.check_count; i++)
        if (!author->draft.checks[i].dropped)
            buffer_printf(&text, "//   - %s\n",
                          text_excerpt(author->arena, bytes_of(author->draft.checks[i].name), 200));
    buffer_add_char(&text, '\n');
    buffer_add(&text, file->content.data, file->content.size);
    file->content = buffer_take(&text, author->arena);
}

// Files with headers get a folder of their own, so that two exercises' headers cannot clash.
static bool add_sources(struct author *author, struct bundle *bundle, const char *part,
                        const struct submission *files)
{
    struct arena *arena = author->arena;
    const char *folder = files->file_count > 1 ? path_join(arena, part, author->name) : part;
    struct source_file main_file = {arena_printf(arena, "%s.cu", author->name), files->files[0].content};
    return bundle_add(arena, bundle, folder, main_file, author->error) &&
           bundle_add_all(arena, bundle, folder, files->files + 1, files->file_count - 1, author->error);
}

static bool add_inputs(struct author *author, struct bundle *bundle, const struct sample_inputs *inputs)
{
    const char *folder = path_join(author->arena, "rubrics", author->name);
    return bundle_add_all(author->arena, bundle, folder, inputs->files, inputs->file_count, author->error) &&
           (!inputs->input.name || bundle_add(author->arena, bundle, folder, inputs->input, author->error));
}

static bool drop_failed_checks(struct author *author, const struct result *result)
{
    bool dropped = false;
    for (size_t i = 0, graded = 0; i < author->draft.check_count && graded < result->check_count; i++) {
        struct drafted_check *check = &author->draft.checks[i];
        if (check->dropped)
            continue;
        const struct check_result *outcome = &result->checks[graded++];
        if (outcome->verdict != VERDICT_FAILED)
            continue;
        dropped = check->dropped = true;
        strings_add(author->arena, &author->authored->notes,
                    arena_printf(author->arena,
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
static bool settle_rubric(struct author *author, const struct bundle *sources)
{
    struct arena *arena = author->arena;
    const char *course = folder_temporary(arena, "draft", author->error);
    if (!course || !bundle_write(arena, sources, course, author->error))
        return false;
    const char *path = arena_printf(arena, "%s/rubrics/%s.yaml", course, author->name), *mistakes;
    while (has_checks(&author->draft)) {
        author->authored->rubric = draft_text(arena, &author->draft);
        if (!file_replace(path, author->authored->rubric, 0600, author->error))
            return false;
        const struct rubric *rubric = rubric_load_named(arena, course, author->name, &mistakes);
        if (!rubric)
            return error_machine(author->error, "the drafted rubric cannot be read:\n%s", mistakes);
        struct result result;
        verify_solution(arena, author->machine, rubric, &result);
        if (result.verdict == VERDICT_PASSED)
            return true;
        if (!drop_failed_checks(author, &result))
            return error_machine(author->error, "the solution cannot be graded: %s",
                                 result.reason ? result.reason : "its checks were skipped");
    }
    return error_usage(author->error,
                       "the solution launches, prints and writes nothing that is the same in two runs. %s",
                       strings_join(arena, author->authored->notes, " "));
}

// The solution may be in its place already.
static void leave_out_present(struct author *author, struct bundle *bundle)
{
    size_t kept = 0;
    for (size_t i = 0; i < bundle->count; i++) {
        const char *path = path_join(author->arena, author->machine->settings.course, bundle->files[i].name);
        struct bytes present;
        if (!file_read(author->arena, path, bundle->files[i].content.size, &present, NULL) ||
            !bytes_equal(present, bundle->files[i].content))
            bundle->files[kept++] = bundle->files[i];
    }
    bundle->count = kept;
}

static bool write_exercise(struct author *author)
{
    struct arena *arena = author->arena;
    struct bundle *files = &author->authored->files;
    const char *course = author->machine->settings.course;
    struct source_file rubric = {arena_printf(arena, "%s.yaml", author->name), author->authored->rubric};
    add_task(author);
    if (!add_sources(author, files, "exercises", &author->starter) ||
        !bundle_add(arena, files, "rubrics", rubric, author->error))
        return false;
    leave_out_present(author, files);
    for (size_t i = 0; i < files->count; i++)
        if (file_exists(path_join(arena, course, files->files[i].name)))
            return error_usage(author->error, "%s/%s already exists, and nothing was changed", course,
                               files->files[i].name);
    return bundle_write(arena, files, course, author->error);
}

bool author_exercise(struct arena *arena, const struct machine *machine, const char *name,
                     const char *solution_path, const struct sample_inputs *inputs, struct authored *authored,
                     struct error *error)
{
    *authored = (struct authored){0};
    struct author author = {arena, machine, name, .authored = authored, .error = error};
    struct sample sample;
    if (!read_solution(&author, solution_path) || !cut_starter(&author) ||
        !sample_take(arena, machine, &author.solution, inputs, &sample, error))
        return false;
    author.draft = draft_from_sample(arena, name, &sample);
    strings_extend(arena, &authored->notes, author.draft.notes);
    return add_sources(&author, &authored->files, "solutions", &author.solution) &&
           add_inputs(&author, &authored->files, inputs) && settle_rubric(&author, &authored->files) &&
           write_exercise(&author);
}
