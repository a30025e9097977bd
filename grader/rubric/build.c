#include "rubric/build.h"

#include "base/file.h"
#include "base/text.h"
#include "cxx/file_kind.h"
#include "cxx/notebook.h"
#include "cxx/search_flags.h"
#include "cxx/syntax.h"
#include "rubric/files.h"
#include "rubric/runs.h"

const struct keys build_keys = KEYS("build", "provided", "flags", "libs", "command", "program");

static bool names_one_file(const char *pattern)
{
    return !strpbrk(pattern, "*?[") && !ends_with(pattern, "/");
}

// NULL if `submit` names no such file.
static const char *first_named(struct strings submit, bool (*is_wanted)(const char *name))
{
    for (size_t i = 0; i < submit.count; i++)
        if (names_one_file(submit.items[i]) && is_wanted(submit.items[i]))
            return submit.items[i];
    return NULL;
}

static bool is_cuda(const char *name)
{
    return ends_with(name, ".cu");
}

void read_submit(struct reader *reader, const struct node *node)
{
    struct arena *arena = reader->arena;
    struct rubric *rubric = reader->rubric;
    rubric->submit = read_texts(reader, node);
    for (size_t i = 0; i < rubric->submit.count; i++) {
        const char *pattern = rubric->submit.items[i], *inside = path_inside(arena, pattern);
        if (!inside)
            reader_refuse(reader, node, "\"%s\" is outside the student's folder", pattern);
        else
            rubric->submit.items[i] =
                ends_with(pattern, "/") && *inside ? arena_printf(arena, "%s/", inside) : inside;
    }
    const char *own_name = arena_printf(arena, "%s.cu", rubric->name),
               *cuda = first_named(rubric->submit, is_cuda);
    const char *notebook = first_named(rubric->submit, notebook_is_named);
    rubric->main_file =
        strings_contain(rubric->submit, own_name) ? own_name
        : cuda                                    ? cuda
        : notebook ? arena_printf(arena, "%.*s.cu", (int)(strrchr(notebook, '.') - notebook), notebook)
                   : own_name;
    const struct node *build = node_get(reader->origin->document, "build");
    if (!cuda && !notebook && rubric->submit.count && node_get(build, "command")) {
        const char *source = first_named(rubric->submit, file_is_source);
        if (!source)
            reader_refuse(reader, node,
                          "name one source file in full, such as src/lab.cu: an answer is found by it");
        rubric->main_file = source ? source : own_name;
    }
}

static void read_project(struct reader *reader, const struct node *node)
{
    struct rubric *rubric = reader->rubric;
    struct project *project = &rubric->project;
    const struct node *command = node_get(node, "command"), *program = node_get(node, "program");
    project->command = read_text(reader, command);
    const char *path = read_text(reader, program);
    project->program = path ? path_inside(reader->arena, path) : NULL;
    if (command && !program)
        reader_refuse(reader, command, "add `program`, the path of the program that this command makes");
    if (program && !command)
        reader_refuse(reader, program, "add `command`, such as `make`, to say how this program is built");
    if (path && (!project->program || !*project->program))
        reader_refuse(reader, program, "this must be a file inside the assignment's folder, such as bin/lab");
    if (project->command && !project->command[strspn(project->command, " \t\n")])
        reader_refuse(reader, command,
                      "this is empty; give the command that builds the assignment, such as `make`");
    if (!project->command)
        return;
    strings_extend(reader->arena, &project->submitted, rubric->submit);
    if (!strings_contain(project->submitted, rubric->main_file))
        strings_add(reader->arena, &project->submitted, rubric->main_file);
}

static void add_once(struct arena *arena, struct strings *folders, const char *folder)
{
    if (!strings_contain(*folders, folder))
        strings_add(arena, folders, folder);
}

// A Makefile's own -I cannot be known, so in a project a student's header may be in any folder with sources.
static struct strings include_folders(struct arena *arena, const struct rubric *rubric)
{
    struct strings flags = search_flags_normalise(arena, rubric->flags), folders = {0};
    const char *start = rubric->project.command ? "." : path_folder(arena, rubric->main_file);
    for (size_t i = 0; i < flags.count; i++)
        if (search_flag_folder(flags.items[i]))
            add_once(arena, &folders, path_join(arena, start, search_flag_folder(flags.items[i])));
    if (!rubric->project.command)
        return folders;
    add_once(arena, &folders, ".");
    for (size_t i = 0; i < rubric->project.submitted.count; i++)
        add_once(arena, &folders, path_folder(arena, rubric->project.submitted.items[i]));
    for (size_t i = 0; i < rubric->provided_count; i++)
        if (file_is_source(rubric->provided[i].name))
            add_once(arena, &folders, path_folder(arena, rubric->provided[i].name));
    return folders;
}

void read_build(struct reader *reader, const struct node *node)
{
    struct rubric *rubric = reader->rubric;
    if (read_map(reader, node, &build_keys)) {
        read_project(reader, node);
        files_read_provided(reader, node_get(node, "provided"));
        rubric->flags = read_words(reader, node_get(node, "flags"));
        rubric->libraries = read_words(reader, node_get(node, "libs"));
    }
    for (size_t i = 0; i < rubric->libraries.count; i++)
        if (starts_with(rubric->libraries.items[i], "-l"))
            rubric->libraries.items[i] += 2;
    rubric->submit_rules = (struct submit_rules){.main_file = rubric->main_file,
                                                 .patterns = rubric->submit,
                                                 .include_folders = include_folders(reader->arena, rubric),
                                                 .is_project = rubric->project.command != NULL};
    files_read_solution(reader);
}

static bool is_overridden(struct arena *arena, const struct rubric *rubric,
                          const struct submission *submission, const char *name)
{
    for (size_t i = 0; i < rubric->provided_count; i++) {
        const char *own = rubric->provided[i].name;
        if (strcmp(source_path(name),
                   rubric->project.command ? own : submission_beside_first(arena, submission, own)) == 0)
            return true;
    }
    return false;
}

bool place_is_provided(const struct rubric *rubric, const struct submission *submission, struct place place)
{
    struct arena *scratch = arena_new();
    bool is_provided = place.file != NULL;
    for (size_t i = 0; is_provided && i < submission->file_count; i++) {
        struct source_file file = submission->files[i];
        if (!is_overridden(scratch, rubric, submission, file.name))
            is_provided =
                strcmp(file.name, place.file) != 0 && !syntax_moves_lines(text_decode(scratch, file.content));
    }
    arena_free(scratch);
    return is_provided;
}
