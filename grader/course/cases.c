#include "course/cases.h"

#include "base/buffer.h"
#include "base/file.h"
#include "compile/project.h"
#include "cxx/file_kind.h"

#include <stdlib.h>

#define DATASET "{dataset}"

enum {
    DEEPEST_DATASET = 4
};

struct case_reader {
    struct arena *arena;
    const struct case_flags *flags;
    const struct assignment *assignment;
    struct run_cases *cases;
    size_t bytes;
    struct error *error;
};

bool cases_split_words(struct arena *arena, const char *line, struct strings *words)
{
    char quote = '\0';
    while (*(line += strspn(line, " \t\n"))) {
        struct buffer word = {0};
        for (; *line && (quote || !strchr(" \t\n", *line)); line++) {
            if (*line == '\\' && quote != '\'' && line[1])
                buffer_add_char(&word, *++line);
            else if (quote ? *line == quote : *line == '\'' || *line == '"')
                quote = (char)(quote ? '\0' : *line);
            else
                buffer_add_char(&word, *line);
        }
        strings_add(arena, words, buffer_take(&word, arena).data);
    }
    return !quote;
}

// A path starts in the assignment's folder, as it does for someone who runs the program there, or else here.
static const char *locate(const struct case_reader *reader, const char *path)
{
    const char *folder = reader->assignment->folder,
               *inside = folder ? path_join(reader->arena, folder, path) : path;
    return path_real(reader->arena, inside) ? inside : path;
}

// The program will look for data/a.txt under that name, as it does when run by hand.
static const char *name_beside_program(const struct case_reader *reader, const char *path)
{
    struct arena *arena = reader->arena;
    const char *top = reader->assignment->folder ? path_real(arena, reader->assignment->folder) : NULL;
    const char *real = path_real(arena, locate(reader, path)), *inside = path_inside(arena, path);
    if (top && real && path_is_under(real, top) && strlen(real) > strlen(top))
        return real + strlen(top) + 1;
    return inside ? inside : path_name(real ? real : path);
}

static bool read_file(struct case_reader *reader, const char *path, const char *name, const char *stored,
                      struct case_file *file)
{
    *file = (struct case_file){{.name = name}, stored};
    if (!file_read(reader->arena, path, PROJECT_FOLDER_LIMIT, &file->file.content, reader->error))
        return false;
    reader->bytes += file->file.content.size;
    return reader->bytes <= PROJECT_FOLDER_LIMIT ||
           error_usage(reader->error, "with %s, the cases' files are above the limit of %zu MiB", path,
                       PROJECT_FOLDER_LIMIT / MIB);
}

// A file, or all that a folder holds.
static bool add_files(struct case_reader *reader, struct run_case *run, const char *path, const char *name,
                      const char *stored, int depth)
{
    struct arena *arena = reader->arena;
    struct strings names = {0};
    for (size_t i = 0; i < run->file_count; i++)
        if (strcmp(run->files[i].file.name, name) == 0)
            return true;
    if (depth > DEEPEST_DATASET || run->file_count == PROJECT_MOST_FILES)
        return error_usage(reader->error, "%s is past a case's limit of %d files or %d levels", path,
                           PROJECT_MOST_FILES, DEEPEST_DATASET);
    if (!folder_exists(path))
        return read_file(reader, path, name, stored, ARENA_PUSH(arena, run->files, run->file_count));
    if (!folder_list(arena, path, &names, reader->error))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (*names.items[i] != '.' && !add_files(reader, run, path_join(arena, path, names.items[i]),
                                                 path_inside(arena, path_join(arena, name, names.items[i])),
                                                 path_join(arena, stored, names.items[i]), depth + 1))
            return false;
    return true;
}

// An argument may hold several paths, as "-i=a.raw,b.raw" does.
static bool add_named_files(struct case_reader *reader, struct run_case *run, const char *argument)
{
    char *rest = arena_strdup(reader->arena, argument);
    for (const char *part; (part = strsep(&rest, ",="));) {
        const char *name = path_inside(reader->arena, part);
        if (name && file_exists(locate(reader, part)) &&
            !add_files(reader, run, locate(reader, part), name, name, 0))
            return false;
    }
    return true;
}

static bool is_named_in_sources(const struct assignment *assignment, const char *name)
{
    for (size_t i = 0; i < assignment->solution.file_count + assignment->provided_count; i++) {
        const struct source_file *source = assignment_file(assignment, i);
        if (file_is_source(source->name) &&
            memmem(source->content.data, source->content.size, name, strlen(name)))
            return true;
    }
    return false;
}

static bool add_common_files(struct case_reader *reader, struct run_case *run)
{
    const struct assignment *assignment = reader->assignment;
    for (size_t i = 0; i < reader->flags->files.count; i++) {
        const char *path = reader->flags->files.items[i], *name = name_beside_program(reader, path);
        if (!add_files(reader, run, locate(reader, path), name, name, 0))
            return false;
    }
    for (size_t i = 0; assignment->folder && i < assignment->provided_count; i++) {
        const char *name = assignment->provided[i].name;
        if (!file_is_source(name) &&
            is_named_in_sources(assignment, arena_printf(reader->arena, "%s\"", name)) &&
            !add_files(reader, run, locate(reader, name), name, name, 0))
            return false;
    }
    return true;
}

static struct run_case *add_case(struct case_reader *reader, const char *label, struct strings words)
{
    struct run_case *run = ARENA_PUSH(reader->arena, reader->cases->items, reader->cases->count);
    const char *input = reader->flags->input, *stored = "stdin.txt";
    run->label = label;
    for (size_t i = 0; i < words.count; i++) {
        if (strcmp(words.items[i], "<") == 0 && i + 1 < words.count) {
            input = words.items[++i];
            stored = name_beside_program(reader, input);
            continue;
        }
        strings_add(reader->arena, &run->arguments, words.items[i]);
        if (!add_named_files(reader, run, words.items[i]))
            return NULL;
    }
    bool has_input = !input || read_file(reader, locate(reader, input), stored, stored, &run->input);
    return has_input && add_common_files(reader, run) ? run : NULL;
}

static const char *replaced(struct arena *arena, const char *text, const char *dataset)
{
    const char *at = strstr(text, DATASET);
    return at ? arena_printf(arena, "%.*s%s%s", (int)(at - text), text, dataset,
                             replaced(arena, at + strlen(DATASET), dataset))
              : text;
}

// Unless the arguments name it, a dataset that is a file is the program's stdin, and a folder's files lie
// beside it.
static bool add_dataset(struct case_reader *reader, const char *path, const char *name)
{
    struct arena *arena = reader->arena;
    struct strings words = {0};
    bool is_named = false;
    for (size_t i = 0; i < reader->flags->arguments.count; i++) {
        is_named |= strstr(reader->flags->arguments.items[i], DATASET) != NULL;
        strings_add(arena, &words, replaced(arena, reader->flags->arguments.items[i], name));
    }
    struct run_case *run = add_case(reader, name, words);
    if (!run)
        return false;
    if (is_named || folder_exists(path))
        return add_files(reader, run, path, is_named ? name : ".", name, 0);
    return read_file(reader, path, name, name, &run->input);
}

static int compare_versions(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

// Beside folders, a file is a README or the like.
static bool add_datasets(struct case_reader *reader)
{
    struct arena *arena = reader->arena;
    const char *folder = locate(reader, reader->flags->datasets);
    struct strings names, kinds[2] = {{0}};
    if (!folder_exists(folder))
        return error_usage(reader->error, "--datasets: there is no folder %s", folder);
    if (!folder_list(arena, folder, &names, reader->error))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (*names.items[i] != '.')
            strings_add(arena, &kinds[folder_exists(path_join(arena, folder, names.items[i]))],
                        names.items[i]);
    names = kinds[true].count ? kinds[true] : kinds[false];
    if (!names.count || names.count > CASES_MOST)
        return error_usage(reader->error, "--datasets: %s holds %zu datasets, and there must be from 1 to %d",
                           folder, names.count, CASES_MOST);
    qsort(names.items, names.count, sizeof *names.items, compare_versions);
    const char *home = name_beside_program(reader, reader->flags->datasets);
    for (size_t i = 0; i < names.count; i++)
        if (!add_dataset(reader, path_join(arena, folder, names.items[i]),
                         path_inside(arena, path_join(arena, home, names.items[i]))))
            return false;
    return true;
}

bool cases_read(struct arena *arena, const struct case_flags *flags, const struct assignment *assignment,
                struct run_cases *cases, struct error *error)
{
    *cases = (struct run_cases){0};
    struct case_reader reader = {arena, flags, assignment, cases, .error = error};
    if (flags->cases.count > CASES_MOST)
        return error_usage(error, "there may be at most %d of --case", CASES_MOST);
    for (size_t i = 0; i < flags->cases.count; i++) {
        struct strings words = {0};
        strings_extend(arena, &words, flags->arguments);
        if (!cases_split_words(arena, flags->cases.items[i], &words))
            return error_usage(error, "--case %s has a quote that is not closed", flags->cases.items[i]);
        if (!add_case(&reader, flags->cases.items[i], words))
            return false;
    }
    if (flags->datasets && !add_datasets(&reader))
        return false;
    return cases->count || add_case(&reader, NULL, flags->arguments);
}
