#include "cxx/gather.h"

#include "base/file.h"
#include "base/text.h"
#include "cxx/file_kind.h"
#include "cxx/lexer.h"
#include "cxx/notebook.h"

#include <fnmatch.h>

enum {
    MOST_INCLUDES_TRIED = 4096,
    MOST_FOLDERS_LISTED = 256,
};

struct gathering {
    struct arena *arena;
    struct file_tree tree;
    const struct submit_rules *rules;
    struct submission *submission;
    struct strings paths;           // of each file in the assignment, where its name is the one in the tree
    const char *home;               // the first file's folder in the tree
    const char *top;                // the assignment's; `home`, if the student did not keep the folders
    struct notebook_files notebook; // whose files lie over those in `home`
    size_t total, includes_tried, folders_listed;
};

static const char *under(struct arena *arena, const char *folder, const char *name)
{
    return *folder ? path_join(arena, folder, name) : name;
}

// NULL if it leads out of the tree.
static const char *resolve(struct arena *arena, const char *folder, const char *name)
{
    return path_inside(arena, under(arena, folder, name));
}

static const char *folder_of(struct arena *arena, const char *name)
{
    size_t size = (size_t)(path_name(name) - name);
    return arena_strndup(arena, name, size ? size - 1 : 0);
}

static bool has_file(const struct gathering *gathering, const char *name, const char *path)
{
    for (size_t i = 0; i < gathering->submission->file_count; i++)
        if (strcmp(gathering->submission->files[i].name, name) == 0)
            return true;
    return gathering->rules->is_project && strings_contain(gathering->paths, path);
}

static void add_file(struct gathering *gathering, const char *name, const char *path, struct bytes content)
{
    struct arena *arena = gathering->arena;
    struct submission *submission = gathering->submission;
    gathering->total += content.size;
    if (content.size > SUBMISSION_FILE_LIMIT)
        submission->refusal = arena_printf(arena, "%s is larger than the limit of %zu MiB for a source file.",
                                           name, SUBMISSION_FILE_LIMIT / MIB);
    else if (gathering->total > SUBMISSION_TOTAL_LIMIT || submission->file_count == SUBMISSION_MOST_FILES)
        submission->refusal =
            arena_printf(arena, "The submission is above the limit of %d files and %zu MiB.",
                         SUBMISSION_MOST_FILES, SUBMISSION_TOTAL_LIMIT / MIB);
    else if (submission->file_count == 0)
        submission->refusal = file_kind_refusal(arena, path_name(name), content);
    *ARENA_PUSH(arena, submission->files, submission->file_count) =
        (struct source_file){arena_strdup(arena, name), content};
    strings_add(arena, &gathering->paths, arena_strdup(arena, path));
}

static const char *below(const char *name, const char *folder)
{
    return !*folder                                              ? name
           : path_is_under(name, folder) && name[strlen(folder)] ? name + strlen(folder) + 1
                                                                 : NULL;
}

static const struct notebook_file *in_notebook(const struct gathering *gathering, const char *name)
{
    name = below(name, gathering->home);
    for (size_t i = 0; name && i < gathering->notebook.count; i++)
        if (strcmp(gathering->notebook.items[i].name, name) == 0)
            return &gathering->notebook.items[i];
    return NULL;
}

static struct strings list(struct gathering *gathering, struct arena *arena, const char *folder)
{
    struct strings names = {0};
    strings_extend(arena, &names, gathering->tree.list(gathering->tree.context, arena, folder));
    for (size_t i = 0; i < gathering->notebook.count; i++) {
        const char *name = below(under(arena, gathering->home, gathering->notebook.items[i].name), folder);
        if (name)
            strings_add(arena, &names, arena_strndup(arena, name, strcspn(name, "/")));
    }
    return names;
}

// Windows and macOS find "Helper.H" when asked for "helper.h".
static const char *find_in_any_case(struct gathering *gathering, struct arena *arena, const char *name)
{
    const char *found = "";
    for (char *rest = arena_strdup(arena, name), *part; found && (part = strsep(&rest, "/"));) {
        struct strings names = list(gathering, arena, found);
        const char *folder = found, *folded = text_fold(arena, part);
        found = strings_contain(names, part) ? under(arena, folder, part) : NULL;
        for (size_t i = 0; i < names.count && !found; i++)
            if (strcmp(text_fold(arena, names.items[i]), folded) == 0)
                found = under(arena, folder, names.items[i]);
    }
    return found;
}

static bool read_file(struct gathering *gathering, const char *name, struct bytes *content)
{
    const struct notebook_file *written = name ? in_notebook(gathering, name) : NULL;
    if (written)
        *content = written->content;
    return written || (name && gathering->tree.read(gathering->tree.context, gathering->arena, name,
                                                    SUBMISSION_FILE_LIMIT, content));
}

// Whether the submission has the file now. `path` is NULL for one outside the assignment.
static bool take(struct gathering *gathering, const char *name, const char *path, bool in_any_case)
{
    if (!name || !*name || gathering->submission->refusal || (gathering->rules->is_project && !path))
        return false;
    if (has_file(gathering, name, path))
        return true;
    struct arena *scratch = arena_new();
    struct bytes content;
    bool found = read_file(gathering, name, &content) ||
                 (in_any_case && read_file(gathering, find_in_any_case(gathering, scratch, name), &content));
    arena_free(scratch);
    if (found)
        add_file(gathering, name, path ? path : name, content);
    return found;
}

// Only sources, since a folder that was built in holds much else.
static bool take_folder(struct gathering *gathering, const char *folder, const char *path)
{
    struct arena *arena = gathering->arena;
    if (!folder || gathering->folders_listed == MOST_FOLDERS_LISTED)
        return false;
    struct strings names = list(gathering, arena, folder);
    gathering->folders_listed += names.count > 0;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (file_is_source(name) && *name != '.')
            take(gathering, under(arena, folder, name), under(arena, path, name), false);
        else if (*name != '.' && strcmp(name, "CMakeFiles") != 0)
            take_folder(gathering, under(arena, folder, name), under(arena, path, name));
    }
    return names.count > 0;
}

// Takes what matches the last part of `pattern` in a folder of the tree.
static bool take_matching(struct gathering *gathering, const char *folder, const char *pattern)
{
    struct arena *arena = gathering->arena;
    const char *last = path_name(pattern), *path = resolve(arena, "", folder_of(arena, pattern));
    if (!folder || !path)
        return false;
    if (!*last)
        return take_folder(gathering, folder, path);
    if (!strpbrk(last, "*?"))
        return take(gathering, under(arena, folder, last), under(arena, path, last), true) ||
               take_folder(gathering, under(arena, folder, last), under(arena, path, last));
    struct strings names = list(gathering, arena, folder);
    bool found = false;
    for (size_t i = 0; i < names.count; i++)
        if (fnmatch(last, names.items[i], FNM_CASEFOLD | FNM_PERIOD) == 0)
            found |= take(gathering, under(arena, folder, names.items[i]), under(arena, path, names.items[i]),
                          false);
    return found;
}

// Learning platforms take files without their folders, so a file may also lie beside the first.
static void take_pattern(struct gathering *gathering, const char *pattern, const char *main_folder)
{
    struct arena *arena = gathering->arena;
    const char *folder = folder_of(arena, pattern);
    bool is_one_file = *path_name(pattern) && !strpbrk(pattern, "*?");
    if (!take_matching(gathering, resolve(arena, gathering->top, folder), pattern) &&
        !take_matching(gathering, resolve(arena, gathering->home, folder), pattern) &&
        (is_one_file || strcmp(folder, main_folder) == 0))
        take_matching(gathering, gathering->home, pattern);
}

// As the compiler looks: beside the file if the name is in quotes, and then in each folder of a -I.
static void take_header(struct gathering *gathering, struct arena *arena, size_t includer, const char *name,
                        bool is_quoted)
{
    const char *beside = folder_of(arena, gathering->submission->files[includer].name);
    if (is_quoted && take(gathering, resolve(arena, beside, name),
                          resolve(arena, folder_of(arena, gathering->paths.items[includer]), name), true))
        return;
    struct strings folders = gathering->rules->include_folders;
    for (size_t i = 0; i < folders.count; i++) {
        const char *path = under(arena, folders.items[i], name);
        if (!take(gathering, resolve(arena, gathering->top, path), resolve(arena, "", path), is_quoted))
            take(gathering, resolve(arena, gathering->home, path), resolve(arena, "", path), false);
    }
}

static void take_includes(struct gathering *gathering, size_t file)
{
    struct arena *scratch = arena_new();
    struct lexemes lexemes =
        lexer_scan(scratch, text_decode(scratch, gathering->submission->files[file].content), false);
    for (size_t i = 0; i < lexemes.count && gathering->includes_tried < MOST_INCLUDES_TRIED; i++) {
        struct bytes spelled;
        if (!lexer_include(lexemes, i, &spelled))
            continue;
        char *name = arena_strndup(scratch, spelled.data, spelled.size);
        for (char *slash; (slash = strchr(name, '\\'));)
            *slash = '/';
        bool is_quoted = spelled.data[-1] == '"';
        gathering->includes_tried += is_quoted || gathering->rules->include_folders.count;
        // An #include must not bring in a Makefile.
        if (!gathering->rules->is_project || file_is_source(name))
            take_header(gathering, scratch, file, name, is_quoted);
    }
    arena_free(scratch);
}

// The deepest folder that holds them all and `main_name`, with its slash, so that a wrapper folder changes
// nothing.
static size_t shared_size(const struct submission *submission, const char *main_name)
{
    size_t shared = (size_t)(path_name(main_name) - main_name);
    for (size_t i = 0; i < submission->file_count; i++)
        while (shared && strncmp(submission->files[i].name, main_name, shared) != 0)
            for (shared--; shared && main_name[shared - 1] != '/';)
                shared--;
    return shared;
}

static void give_names(struct gathering *gathering, const char *main_name)
{
    struct arena *arena = gathering->arena;
    struct submission *submission = gathering->submission;
    size_t shared = shared_size(submission, main_name);
    const char *folder = gathering->rules->is_project
                             ? gathering->top
                             : arena_strndup(arena, main_name, shared ? shared - 1 : 0);
    submission->folder = *folder ? folder : NULL;
    for (size_t i = 0; i < submission->file_count; i++) {
        const char **name = &submission->files[i].name;
        const struct notebook_file *written = in_notebook(gathering, *name);
        *name = gathering->rules->is_project ? gathering->paths.items[i] : *name + shared;
        if (written)
            *name = source_name_in_notebook(arena, main_name, written->cells, *name);
    }
}

// The file that the rubric names, or else the last CUDA program.
static struct notebook_file *choose_cell(struct gathering *gathering, const char *main_file)
{
    struct notebook_file *best = NULL;
    int best_rank = 1;
    for (size_t i = 0; i < gathering->notebook.count; i++) {
        struct notebook_file *file = &gathering->notebook.items[i];
        int rank = (!*file->name || ends_with(file->name, ".cu")) +
                   submission_name_match(file->name, path_stem(gathering->arena, main_file)) +
                   8 * (strcmp(path_name(file->name), path_name(main_file)) == 0);
        if (rank >= best_rank) {
            best = file;
            best_rank = rank;
        }
    }
    return best;
}

static void take_notebook(struct gathering *gathering, const char *name, const char *main_file, size_t size)
{
    struct arena *arena = gathering->arena;
    struct notebook_file *cell = choose_cell(gathering, main_file);
    if (cell && !*cell->name)
        cell->name = arena_printf(arena, "%s.cu", path_stem(arena, main_file));
    if (cell) {
        add_file(gathering, under(arena, gathering->home, cell->name), main_file, cell->content);
        return;
    }
    add_file(gathering, name, main_file, bytes_of(""));
    const char *why =
        size > NOTEBOOK_FILE_LIMIT
            ? arena_printf(arena,
                           "is larger than the limit of %zu MiB. Clear its cells' output, and save it again.",
                           NOTEBOOK_FILE_LIMIT / MIB)
        : !gathering->notebook.is_notebook
            ? "is damaged, or is not a Jupyter notebook. Download it again as .ipynb."
            : arena_printf(
                  arena, "has no cell with a CUDA program. Start that cell with the line %%%%writefile %s.cu",
                  path_stem(arena, main_file));
    gathering->submission->refusal = arena_printf(arena, "%s %s", path_name(name), why);
}

static void take_first(struct gathering *gathering, const char *name, const char *main_file)
{
    struct arena *arena = gathering->arena;
    bool is_notebook = notebook_is_named(name);
    size_t limit = is_notebook ? NOTEBOOK_FILE_LIMIT : SUBMISSION_FILE_LIMIT;
    struct bytes content;
    if (!gathering->tree.read(gathering->tree.context, arena, name, limit, &content)) {
        add_file(gathering, name, main_file, bytes_of(""));
        gathering->submission->refusal =
            arena_printf(arena, "%s is a link or something else than a plain file. Hand in the file itself.",
                         path_name(name));
        return;
    }
    // A notebook may have been renamed to .cu to get past an upload form.
    if (content.size && content.size <= limit && (is_notebook || *content.data == '{'))
        gathering->notebook = notebook_files(arena, content);
    if (is_notebook || gathering->notebook.is_notebook)
        take_notebook(gathering, name, main_file, content.size);
    else
        add_file(gathering, name, main_file, content);
}

void submission_gather_for(struct arena *arena, struct file_tree tree, const char *main_name,
                           const struct submit_rules *rules, struct submission *submission)
{
    *submission = (struct submission){0};
    const char *main_file = rules->main_file ? rules->main_file : path_name(main_name);
    struct gathering gathering = {.arena = arena, .tree = tree, .rules = rules, .submission = submission};
    gathering.top = gathering.home = folder_of(arena, main_name);
    for (const char *at = main_file; submission_in_folder(main_name, main_file) && (at = strchr(at, '/'));
         at++)
        gathering.top = folder_of(arena, gathering.top);
    take_first(&gathering, main_name, main_file);
    for (size_t i = 0; i < rules->patterns.count; i++)
        if (!notebook_is_named(rules->patterns.items[i]) &&
            !(gathering.notebook.count && strcmp(rules->patterns.items[i], main_file) == 0))
            take_pattern(&gathering, rules->patterns.items[i], folder_of(arena, main_file));
    for (size_t i = 0; i < submission->file_count && !submission->refusal; i++)
        take_includes(&gathering, i);
    give_names(&gathering, main_name);
}

void submission_from_text(struct arena *arena, const char *name, struct bytes text,
                          struct submission *submission)
{
    *submission = (struct submission){0};
    add_file(&(struct gathering){.arena = arena, .submission = submission}, name, name, text);
}

struct bytes submission_oversized(struct arena *arena, size_t limit)
{
    return (struct bytes){arena_alloc(arena, limit + 2), limit + 1};
}
