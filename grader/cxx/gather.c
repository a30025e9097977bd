#include "cxx/gather.h"

#include "base/file.h"
#include "base/text.h"
#include "cxx/file_kind.h"
#include "cxx/lexer.h"

#include <fnmatch.h>

enum {
    MOST_INCLUDES_TRIED = 4096
};

struct gathering {
    struct arena *arena;
    struct file_tree tree;
    struct submission *submission;
    size_t total, includes_tried;
};

static const char *under(struct arena *arena, const char *folder, const char *name)
{
    return *folder ? path_join(arena, folder, name) : name;
}

static const char *folder_of(struct arena *arena, const char *name)
{
    size_t size = (size_t)(path_name(name) - name);
    return arena_strndup(arena, name, size ? size - 1 : 0);
}

static bool has_file(const struct submission *submission, const char *name)
{
    for (size_t i = 0; i < submission->file_count; i++)
        if (strcmp(submission->files[i].name, name) == 0)
            return true;
    return false;
}

static void add_file(struct gathering *gathering, const char *name, struct bytes content)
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
    *ARENA_PUSH(arena, submission->files, submission->file_count) = (struct source_file){name, content};
}

// Windows and macOS find "Helper.H" when asked for "helper.h".
static const char *find_in_any_case(struct gathering *gathering, const char *name)
{
    struct arena *arena = gathering->arena;
    const char *found = "";
    for (char *rest = text_fold(arena, name), *part; found && (part = strsep(&rest, "/"));) {
        struct strings names = gathering->tree.list(gathering->tree.context, arena, found);
        const char *folder = found;
        found = NULL;
        for (size_t i = 0; i < names.count && !found; i++)
            if (strcmp(text_fold(arena, names.items[i]), part) == 0)
                found = under(arena, folder, names.items[i]);
    }
    return found;
}

static bool read_file(struct gathering *gathering, const char *name, struct bytes *content)
{
    return name && gathering->tree.read(gathering->tree.context, gathering->arena, name,
                                        SUBMISSION_FILE_LIMIT, content);
}

static void take(struct gathering *gathering, const char *name)
{
    struct bytes content;
    if (!name || !*name || gathering->submission->refusal || has_file(gathering->submission, name))
        return;
    if (read_file(gathering, name, &content) ||
        read_file(gathering, find_in_any_case(gathering, name), &content))
        add_file(gathering, name, content);
}

static void take_matching(struct gathering *gathering, const char *home, const char *pattern)
{
    struct arena *arena = gathering->arena;
    const char *path = path_inside(arena, under(arena, home, pattern));
    if (!path || !strpbrk(path, "*?")) {
        take(gathering, path);
        return;
    }
    const char *folder = folder_of(arena, path);
    struct strings names = gathering->tree.list(gathering->tree.context, arena, folder);
    for (size_t i = 0; i < names.count; i++)
        if (fnmatch(path_name(path), names.items[i], FNM_CASEFOLD | FNM_PERIOD) == 0)
            take(gathering, under(arena, folder, names.items[i]));
}

static void take_includes(struct gathering *gathering, struct source_file file)
{
    struct arena *arena = gathering->arena, *scratch = arena_new();
    struct lexemes lexemes = lexer_scan(scratch, text_decode(scratch, file.content), false);
    for (size_t i = 0; i < lexemes.count && gathering->includes_tried < MOST_INCLUDES_TRIED; i++) {
        struct bytes spelled;
        if (!lexer_include(lexemes, i, &spelled) || spelled.data[-1] != '"')
            continue;
        gathering->includes_tried++;
        char *name = arena_strndup(scratch, spelled.data, spelled.size);
        for (char *slash; (slash = strchr(name, '\\'));)
            *slash = '/';
        take(gathering, path_inside(arena, under(scratch, folder_of(scratch, file.name), name)));
    }
    arena_free(scratch);
}

// Names start at the deepest folder that holds them all, so that a wrapper folder changes nothing.
static void trim_names(struct arena *arena, struct submission *submission)
{
    const char *first = submission->files[0].name;
    size_t shared = (size_t)(path_name(first) - first);
    for (size_t i = 1; i < submission->file_count; i++)
        while (shared && strncmp(submission->files[i].name, first, shared) != 0)
            for (shared--; shared && first[shared - 1] != '/';)
                shared--;
    submission->folder = shared ? arena_strndup(arena, first, shared - 1) : NULL;
    for (size_t i = 0; i < submission->file_count; i++)
        submission->files[i].name += shared;
}

void submission_gather(struct arena *arena, struct file_tree tree, const char *main_name, struct strings also,
                       struct submission *submission)
{
    *submission = (struct submission){0};
    struct gathering gathering = {.arena = arena, .tree = tree, .submission = submission};
    struct bytes content = bytes_of("");
    bool readable = read_file(&gathering, main_name, &content);
    add_file(&gathering, arena_strdup(arena, main_name), content);
    if (!readable)
        submission->refusal = arena_printf(arena,
                                           "%s is a link or something else than a plain file. Hand in "
                                           "the file itself.",
                                           path_name(main_name));
    for (size_t i = 0; i < also.count; i++)
        take_matching(&gathering, folder_of(arena, main_name), also.items[i]);
    for (size_t i = 0; i < submission->file_count && !submission->refusal; i++)
        take_includes(&gathering, submission->files[i]);
    trim_names(arena, submission);
}

void submission_from_text(struct arena *arena, const char *name, struct bytes text,
                          struct submission *submission)
{
    *submission = (struct submission){0};
    add_file(&(struct gathering){.arena = arena, .submission = submission}, name, text);
}

struct bytes submission_oversized(struct arena *arena, size_t limit)
{
    return (struct bytes){arena_alloc(arena, limit + 2), limit + 1};
}
