// Submissions that lie in a real folder.

#include "base/file.h"
#include "cxx/gather.h"

#include <errno.h>

enum {
    MOST_FOLDERS_CLIMBED = 3
};

struct folder_tree {
    const char *root;
    struct strings secrets;
    const char *main_name; // read already, since the user may have named a link or a pipe
    struct bytes main_content;
    const char *home; // outside it, only headers are taken; NULL for the whole tree
};

static bool is_header(const char *name)
{
    static const char *const endings[] = {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(name, endings[i]))
            return true;
    return false;
}

static struct strings list_folder(void *context, struct arena *arena, const char *folder)
{
    struct strings names;
    folder_list(arena, path_join(arena, ((const struct folder_tree *)context)->root, folder), &names, NULL);
    return names;
}

static bool read_in_folder(void *context, struct arena *arena, const char *name, size_t limit,
                           struct bytes *content)
{
    const struct folder_tree *tree = context;
    if (tree->main_name && strcmp(name, tree->main_name) == 0) {
        *content = tree->main_content;
        return true;
    }
    const char *path = path_join(arena, tree->root, name);
    if (tree->home && !path_is_under(path, tree->home) && !is_header(name))
        return false;
    for (size_t i = 0; i < tree->secrets.count; i++)
        if (path_is_under(path, tree->secrets.items[i]))
            return false;
    if (file_read_beneath(arena, tree->root, name, limit, content, NULL))
        return true;
    if (errno != EFBIG)
        return false;
    *content = submission_oversized(arena, limit);
    return true;
}

struct file_tree file_tree_of_folder(struct arena *arena, const char *folder)
{
    struct folder_tree *tree = ARENA_NEW(arena, struct folder_tree);
    tree->root = arena_strdup(arena, folder);
    return (struct file_tree){tree, list_folder, read_in_folder};
}

// The way from the user's own spelling of the file's folder up to where the submission's names start.
static const char *shown_folder(struct arena *arena, const char *path, const struct submission *submission)
{
    const char *folder = strchr(path, '/') ? path_folder(arena, path) : NULL;
    for (const char *at = submission->files[0].name; (at = strchr(at, '/')); at++)
        folder = folder ? path_join(arena, folder, "..") : "..";
    return folder;
}

bool submission_from_path_with(struct arena *arena, const char *path, const struct path_rules *rules,
                               struct submission *submission, struct error *error)
{
    struct folder_tree tree = {.home = path_real(arena, path_folder(arena, path))};
    struct error problem = {0};
    errno = 0;
    if (!file_read(arena, path, SUBMISSION_FILE_LIMIT, &tree.main_content, &problem)) {
        if (errno != EFBIG)
            return error_usage(error, "%s", problem.message);
        tree.main_content = submission_oversized(arena, SUBMISSION_FILE_LIMIT);
    }
    if (!tree.home)
        return error_errno(error, "cannot find the folder of %s", path);
    for (size_t i = 0; i < rules->secrets.count; i++)
        if (!path_is_under(tree.home, rules->secrets.items[i]))
            strings_add(arena, &tree.secrets, rules->secrets.items[i]);
    tree.root = tree.home;
    for (int i = 0; rules->climbs && i < MOST_FOLDERS_CLIMBED; i++)
        tree.root = path_folder(arena, tree.root);
    const char *below_root = path_join(arena, tree.home, path_name(path)) + strlen(tree.root);
    tree.main_name = below_root + (*below_root == '/');
    submission_gather(arena, (struct file_tree){&tree, list_folder, read_in_folder}, tree.main_name,
                      rules->also, submission);
    submission->folder = shown_folder(arena, path, submission);
    return true;
}

bool submission_from_path(struct arena *arena, const char *path, struct strings also,
                          struct submission *submission, struct error *error)
{
    return submission_from_path_with(arena, path, &(struct path_rules){.also = also}, submission, error);
}
