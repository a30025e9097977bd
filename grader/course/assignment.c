#include "course/assignment.h"

#include "base/file.h"
#include "base/shell.h"
#include "base/text.h"
#include "compile/project.h"
#include "course/cut.h"
#include "cxx/file_kind.h"
#include "cxx/functions.h"
#include "cxx/gather.h"
#include "cxx/notebook.h"
#include "cxx/syntax.h"

struct reading {
    struct arena *arena;
    const char *name;
    const struct assignment_paths *paths;
    struct submission all; // the students' files and the instructor's
    bool is_notebook;
    struct assignment *assignment;
    struct error *error;
};

bool sources_mention(struct arena *arena, const struct source_file *files, size_t count, const char *words)
{
    for (size_t i = 0; i < count; i++)
        if (file_is_source(files[i].name) &&
            syntax_mentions(lexer_scan(arena, text_decode(arena, files[i].content), false), words))
            return true;
    return false;
}

static bool defines(struct arena *arena, const struct source_file *file, const char *function)
{
    if (!file_is_source(file->name))
        return false;
    struct function_definitions functions = functions_find(arena, text_decode(arena, file->content));
    for (size_t i = 0; i < functions.count; i++)
        if (function_is_named(&functions.items[i], function))
            return true;
    return false;
}

bool source_defines_main(struct arena *arena, const struct source_file *file)
{
    return file_is_source(file->name) && functions_have_main(arena, file, 1);
}

static struct source_file *find_file(const struct submission *files, const char *name)
{
    for (size_t i = 0; i < files->file_count; i++)
        if (strcmp(files->files[i].name, name) == 0)
            return &files->files[i];
    return NULL;
}

const struct source_file *assignment_file(const struct assignment *assignment, size_t index)
{
    size_t own = assignment->solution.file_count;
    return index < own ? &assignment->solution.files[index] : &assignment->provided[index - own];
}

bool assignment_provides(const struct assignment *assignment, const char *file)
{
    return file &&
           find_file(&(struct submission){assignment->provided, .file_count = assignment->provided_count},
                     file);
}

struct strings assignment_provided_entries(struct arena *arena, const struct assignment *assignment)
{
    struct strings entries = {0};
    for (size_t i = 0; i < assignment->provided_count; i++) {
        const char *name = assignment->provided[i].name,
                   *entry = arena_strndup(arena, name, strcspn(name, "/"));
        if (!strings_contain(entries, entry))
            strings_add(arena, &entries, entry);
    }
    strings_sort(&entries);
    return entries;
}

// A cell that names no file stands for the exercise's own.
static bool read_notebook(const struct reading *reading, const char *path, struct submission *files)
{
    struct arena *arena = reading->arena;
    struct bytes saved;
    if (!file_read(arena, path, NOTEBOOK_FILE_LIMIT, &saved, reading->error))
        return false;
    struct notebook_files written = notebook_files(arena, saved);
    for (size_t i = 0; i < written.count; i++) {
        const char *name =
            *written.items[i].name ? written.items[i].name : arena_printf(arena, "%s.cu", reading->name);
        struct source_file *known = find_file(files, name);
        if (known)
            known->content = written.items[i].content;
        else
            *ARENA_PUSH(arena, files->files, files->file_count) =
                (struct source_file){name, written.items[i].content};
    }
    return written.count > 0 ||
           error_usage(reading->error,
                       written.is_notebook ? "no cell of %s starts with %%%%writefile, %%%%file or %%%%cuda"
                                           : "%s is not a Jupyter notebook",
                       path);
}

static bool read_files(struct reading *reading)
{
    struct arena *arena = reading->arena;
    struct strings from = reading->paths->from;
    struct path_rules rules = {.flags = &reading->assignment->flags};
    const char *home = path_real(arena, path_folder(arena, from.items[0]));
    for (size_t i = 1; i < from.count; i++) {
        const char *path = path_real(arena, from.items[i]);
        if (!path || !home || !path_is_under(path, home) || !file_exists(path))
            return error_usage(reading->error, "%s must be a file in the folder of %s, or below it",
                               from.items[i], from.items[0]);
        strings_add(arena, &rules.also, path + strlen(home) + (strcmp(home, "/") != 0));
    }
    return submission_from_path_with(arena, from.items[0], &rules, &reading->all, reading->error) &&
           (!reading->all.refusal || error_usage(reading->error, "%s", reading->all.refusal));
}

static bool read_all(struct reading *reading)
{
    const struct assignment_paths *paths = reading->paths;
    struct assignment *assignment = reading->assignment;
    const char *first = paths->from.items[0];
    reading->is_notebook = notebook_is_named(first);
    assignment->keeps_names =
        paths->from.count > 1 || paths->submit.count || reading->is_notebook || folder_exists(first);
    if (!reading->is_notebook && !folder_exists(first))
        return read_files(reading);
    if (paths->from.count > 1)
        return error_usage(
            reading->error,
            "%s already names the whole assignment. To say which files students write, use --submit %s",
            first, paths->from.items[1]);
    if (reading->is_notebook)
        return read_notebook(reading, first, &reading->all);
    assignment->folder = first;
    return project_from_folder(reading->arena, path_real(reading->arena, first), paths->secrets,
                               &reading->all, &assignment->project, reading->error);
}

// By its path from the assignment's folder or from the current one, or else by a name that only one file has.
static const struct source_file *find_submitted(const struct reading *reading, const char *given)
{
    struct arena *arena = reading->arena;
    const char *inside = path_inside(arena, given);
    const struct source_file *found = inside ? find_file(&reading->all, inside) : NULL;
    const char *top = reading->assignment->folder ? path_real(arena, reading->assignment->folder) : NULL;
    const char *real = path_real(arena, given);
    if (!found && top && real && path_is_under(real, top) && strlen(real) > strlen(top))
        found = find_file(&reading->all, real + strlen(top) + 1);
    if (found)
        return found;
    struct strings names = {0}, alike = {0};
    for (size_t i = 0; i < reading->all.file_count; i++) {
        strings_add(arena, &names, reading->all.files[i].name);
        if (strcmp(path_name(names.items[i]), path_name(given)) == 0)
            strings_add(arena, &alike, names.items[i]);
    }
    if (alike.count == 1 && (!strchr(given, '/') || !top))
        return find_file(&reading->all, alike.items[0]);
    const char *nearest =
        alike.count ? strings_join(arena, alike, " or ") : text_nearest(given, names.items, names.count);
    error_usage(reading->error, "--submit: %s has no file %s%s%s%s", reading->paths->from.items[0], given,
                nearest ? ". Did you mean " : "", nearest ? nearest : "", nearest ? "?" : "");
    return NULL;
}

static struct strings guess_submitted(const struct reading *reading)
{
    struct arena *arena = reading->arena;
    struct strings marked = {0}, with_kernels = {0};
    for (size_t i = 0; i < reading->all.file_count; i++) {
        const struct source_file *file = &reading->all.files[i];
        if (file_is_source(file->name) && cut_has_marks(arena, file->content))
            strings_add(arena, &marked, file->name);
        if (defines(arena, file, "*"))
            strings_add(arena, &with_kernels, file->name);
    }
    return marked.count ? marked : with_kernels;
}

// A folder stands for the sources and headers in it.
static struct strings expand_submitted(const struct reading *reading)
{
    struct arena *arena = reading->arena;
    struct strings names = {0};
    for (size_t i = 0; i < reading->paths->submit.count; i++) {
        const char *given = reading->paths->submit.items[i], *folder = path_inside(arena, given);
        size_t before = names.count;
        for (size_t k = 0; folder && k < reading->all.file_count; k++)
            if (file_is_source(reading->all.files[k].name) &&
                path_is_under(reading->all.files[k].name, folder))
                strings_add(arena, &names, reading->all.files[k].name);
        if (names.count == before)
            strings_add(arena, &names, given);
    }
    return names;
}

static bool choose_solution(struct reading *reading)
{
    struct arena *arena = reading->arena;
    struct assignment *assignment = reading->assignment;
    struct strings wanted =
                       reading->paths->submit.count ? expand_submitted(reading) : guess_submitted(reading),
                   programs = {0};
    for (size_t i = 0; i < wanted.count; i++) {
        const struct source_file *file = find_submitted(reading, wanted.items[i]);
        if (!file)
            return false;
        if (strings_contain(assignment->project.submitted, file->name))
            continue;
        // An answer is found by its first .cu file.
        struct source_file *added =
            ARENA_PUSH(arena, assignment->solution.files, assignment->solution.file_count);
        *added = *file;
        if (ends_with(file->name, ".cu") && !ends_with(assignment->solution.files[0].name, ".cu")) {
            *added = assignment->solution.files[0];
            assignment->solution.files[0] = *file;
        }
        strings_add(arena, &assignment->project.submitted, file->name);
        if (source_defines_main(arena, file))
            strings_add(arena, &programs, file->name);
    }
    if (programs.count > 1)
        return error_usage(reading->error,
                           "each of %s is a program of its own. Make an exercise of each, with --submit",
                           strings_join(arena, programs, ", "));
    if (wanted.count && !reading->paths->submit.count)
        strings_add(arena, &assignment->notes,
                    arena_printf(arena,
                                 "Students hand in %s. If that is not so, say which files with --submit.",
                                 strings_join(arena, wanted, ", ")));
    return wanted.count ||
           error_usage(
               reading->error,
               "no file in %s defines a kernel. Say which files students write, with --submit FILE...",
               reading->paths->from.items[0]);
}

static bool shares_a_kernel(struct arena *arena, const struct submission *solution,
                            const struct source_file *file)
{
    for (size_t i = 0; i < solution->file_count; i++) {
        struct function_definitions own =
            functions_find(arena, text_decode(arena, solution->files[i].content));
        for (size_t k = 0; k < own.count; k++)
            if (own.items[k].is_kernel && defines(arena, file, own.items[k].name))
                return true;
    }
    return false;
}

// Without a command, every provided source is compiled into the program, so other programs must stay out.
static bool choose_provided(struct reading *reading)
{
    struct arena *arena = reading->arena;
    struct assignment *assignment = reading->assignment;
    struct strings drivers = {0};
    bool has_main = false;
    for (size_t i = 0; i < assignment->solution.file_count; i++)
        has_main |= source_defines_main(arena, &assignment->solution.files[i]);
    for (size_t i = 0; i < reading->all.file_count; i++) {
        const struct source_file *file = &reading->all.files[i];
        if (strings_contain(assignment->project.submitted, file->name))
            continue;
        bool is_program = !assignment->project.command && source_defines_main(arena, file);
        bool is_rival = shares_a_kernel(arena, &assignment->solution, file);
        if (notebook_is_named(file->name) ||
            (!assignment->project.command && (is_rival || (is_program && has_main)))) {
            strings_add(arena, &assignment->notes,
                        arena_printf(arena, "Left out %s, which is no part of this program.", file->name));
            continue;
        }
        if (is_rival)
            strings_add(arena, &assignment->notes,
                        arena_printf(arena,
                                     "%s has a kernel of the same name as the solution's, and students will "
                                     "get it. If it gives the answer away, remove it from rubrics/%s/.",
                                     file->name, reading->name));
        if (is_program)
            strings_add(arena, &drivers, file->name);
        *ARENA_PUSH(arena, assignment->provided, assignment->provided_count) = *file;
    }
    return drivers.count < 2 || error_usage(reading->error,
                                            "each of %s has a main, and there is no Makefile to choose. Name "
                                            "the program's files after --from, or give --build COMMAND",
                                            strings_join(arena, drivers, ", "));
}

// Students declare their helpers in the header that goes with their file, unless they are told not to.
static void note_companion_headers(const struct reading *reading)
{
    struct arena *arena = reading->arena;
    struct assignment *assignment = reading->assignment;
    struct strings stems = {0}, headers = {0};
    for (size_t i = 0; i < assignment->solution.file_count; i++)
        strings_add(arena, &stems, path_stem(arena, assignment->solution.files[i].name));
    for (size_t i = 0; i < assignment->provided_count; i++) {
        const char *name = assignment->provided[i].name;
        if (file_is_source(name) && !file_is_unit(name) && strings_contain(stems, path_stem(arena, name)))
            strings_add(arena, &headers, name);
    }
    if (headers.count)
        strings_add(
            arena, &assignment->notes,
            arena_printf(arena,
                         "Answers are built with your copy of %s. Add to --submit what students may change.",
                         strings_join(arena, headers, ", ")));
}

// warpgrade's own compile takes the sources beside a .cu file. Any other layout gets a command, as a project
// has.
static void write_command(const struct reading *reading)
{
    struct arena *arena = reading->arena;
    struct assignment *assignment = reading->assignment;
    struct strings words = {0};
    bool is_flat = ends_with(assignment->solution.files[0].name, ".cu");
    strings_add(arena, &words, "nvcc");
    for (size_t i = 0; i < assignment->flags.count; i++)
        strings_add(arena, &words, shell_quote(arena, assignment->flags.items[i]));
    for (size_t i = 0; i < assignment->solution.file_count + assignment->provided_count; i++) {
        const char *name = assignment_file(assignment, i)->name;
        const char *word =
            shell_quote(arena, file_is_unit(name) ? path_join(arena, *name == '-' ? "." : "", name)
                                                  : arena_printf(arena, "-I%s", path_folder(arena, name)));
        is_flat &= !file_is_source(name) || !strchr(name, '/');
        if (file_is_source(name) && !strings_contain(words, word))
            strings_add(arena, &words, word);
    }
    if (is_flat)
        return;
    assignment->project.program = arena_printf(arena, "%s.out", reading->name);
    assignment->project.command =
        arena_printf(arena, "%s -o %s", strings_join(arena, words, " "), assignment->project.program);
    assignment->flags = (struct strings){0};
}

static bool read_starter(struct reading *reading)
{
    struct arena *arena = reading->arena;
    const char *path = reading->paths->starter;
    const struct submission *solution = &reading->assignment->solution;
    struct submission *starter = &reading->assignment->starter, cells = {0};
    if (notebook_is_named(path) && !read_notebook(reading, path, &cells))
        return false;
    for (size_t i = 0; i < solution->file_count; i++) {
        struct source_file *file = ARENA_PUSH(arena, starter->files, starter->file_count);
        const struct source_file *cell = find_file(&cells, solution->files[i].name);
        *file = cell ? *cell : solution->files[i];
        if (cell)
            continue;
        // The headers of a lone file are given, where the files that --submit names are all the student's
        // work.
        if (!folder_exists(path) && i > 0 && !reading->assignment->keeps_names)
            continue;
        if (cells.file_count || (!folder_exists(path) && i > 0))
            return error_usage(reading->error, "--starter: %s does not hold a starter for %s", path,
                               file->name);
        if (!file_read(arena, folder_exists(path) ? path_join(arena, path, file->name) : path,
                       SUBMISSION_FILE_LIMIT, &file->content, reading->error))
            return false;
    }
    return true;
}

static bool cut_starter(struct reading *reading)
{
    struct arena *arena = reading->arena;
    struct assignment *assignment = reading->assignment;
    const struct submission *solution = &assignment->solution;
    bool marked = false, has_kernel = false;
    for (size_t i = 0; i < solution->file_count; i++) {
        marked |= cut_has_marks(arena, solution->files[i].content);
        has_kernel |= defines(arena, &solution->files[i], "*");
    }
    size_t emptied = 0;
    for (size_t i = 0; i < solution->file_count; i++) {
        struct source_file *file =
            ARENA_PUSH(arena, assignment->starter.files, assignment->starter.file_count);
        *file = solution->files[i];
        if (file_is_build_script(file->name))
            continue;
        if (!cut_marked(arena, &solution->files[i], &file->content, reading->error))
            return false;
        if (!marked && (has_kernel || assignment->provided_count))
            file->content = cut_bodies(arena, file->content, has_kernel, &emptied);
    }
    if (!marked && !emptied)
        return error_usage(
            reading->error,
            "%s has no kernel to leave to the student. Put // BEGIN SOLUTION and // END SOLUTION "
            "around what they are to write, or give your own starter with --starter",
            solution->files[0].name);
    if (!marked)
        strings_add(arena, &assignment->notes,
                    arena_printf(arena,
                                 "The solution has no // BEGIN SOLUTION and // END SOLUTION, so the starter "
                                 "leaves out each %s's body.",
                                 has_kernel ? "kernel" : "function"));
    return true;
}

bool assignment_read(struct arena *arena, const char *name, const struct assignment_paths *paths,
                     struct assignment *assignment, struct error *error)
{
    *assignment = (struct assignment){.flags = paths->flags};
    struct reading reading = {arena, name, paths, .assignment = assignment, .error = error};
    if (!read_all(&reading))
        return false;
    assignment->project.command = paths->command ? paths->command : assignment->project.command;
    assignment->project.program = paths->program;
    if (paths->command && !assignment->folder)
        return error_usage(error, "--build needs the assignment's folder after --from");
    if (paths->program && !assignment->project.command)
        return error_usage(
            error, "--program names what a build makes, and there is none. Give it with --build COMMAND");
    if (assignment->project.command && paths->flags.count)
        return error_usage(error,
                           "the assignment builds with `%s`, which decides nvcc's flags. Put them in the "
                           "command, with --build",
                           assignment->project.command);
    if (!assignment->keeps_names)
        assignment->solution = reading.all;
    else if (!choose_solution(&reading) || !choose_provided(&reading))
        return false;
    note_companion_headers(&reading);
    if (assignment->keeps_names && !assignment->project.command)
        write_command(&reading);
    return paths->starter ? read_starter(&reading) : cut_starter(&reading);
}
