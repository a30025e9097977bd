// Submissions that lie in a real folder.

#include "base/file.h"
#include "cxx/file_kind.h"
#include "cxx/gather.h"
#include "cxx/notebook.h"
#include "cxx/search_flags.h"

#include <errno.h>

// The folder of a -I that lies outside the tree appears beside the first file, under this name and a number.
#define MOUNT_NAME "include-path-"

enum {
    MOST_FOLDERS_CLIMBED = 3
};

struct folder_tree {
    const char *root;
    struct strings secrets;
    const char *main_name; // read already, since the user may have named a link or a pipe
    struct bytes main_content;
    const char *home;                    // outside it, only sources are taken; NULL for the whole tree
    struct strings mount_names, mounted; // and the real folders
};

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
    const char *root = tree->root;
    for (size_t i = 0; i < tree->mounted.count && root == tree->root; i++)
        if (path_is_under(name, tree->mount_names.items[i]) && name[strlen(tree->mount_names.items[i])]) {
            root = tree->mounted.items[i];
            name += strlen(tree->mount_names.items[i]) + 1;
        }
    const char *path = path_join(arena, root, name);
    if (tree->home && root == tree->root && !path_is_under(path, tree->home) && !file_is_source(name))
        return false;
    for (size_t i = 0; i < tree->secrets.count; i++)
        if (path_is_under(path, tree->secrets.items[i]))
            return false;
    if (file_read_beneath(arena, root, name, limit, content, NULL))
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

static size_t depth_of(const char *path)
{
    size_t depth = 0;
    for (; path && *path; path++)
        depth += *path != '/' && (path[1] == '/' || !path[1]);
    return depth;
}

// The way from the user's own spelling of the file's folder up to where the submission's names start.
static const char *shown_folder(struct arena *arena, const char *path, size_t climbed)
{
    const char *folder = strchr(path, '/') ? path_folder(arena, path) : NULL;
    for (; climbed; climbed--) {
        bool is_plain = folder && *path_name(folder) && *path_name(folder) != '.';
        folder = !folder               ? ".."
                 : !is_plain           ? path_join(arena, folder, "..")
                 : strchr(folder, '/') ? path_folder(arena, folder)
                                       : NULL;
    }
    return folder;
}

// A folder as the first file's folder, `from`, reaches it in the tree.
static const char *reach(struct arena *arena, struct folder_tree *tree, const char *from, const char *folder)
{
    if (!path_is_under(folder, tree->root)) {
        const char *name = arena_printf(arena, MOUNT_NAME "%zu", tree->mounted.count + 1);
        strings_add(arena, &tree->mount_names,
                    path_inside(arena, path_join(arena, path_folder(arena, tree->main_name), name)));
        strings_add(arena, &tree->mounted, folder);
        return name;
    }
    const char *way = ".";
    for (; !path_is_under(folder, from); from = path_folder(arena, from))
        way = path_join(arena, way, "..");
    return arena_printf(arena, "%s/%s", way, folder + strlen(from) + (folder[strlen(from)] == '/'));
}

// The user's folders start where warpgrade was started, and a compile's start beside the first file. Those of
// the system and of toolkits, which the compiler can read for itself, are left as they are.
static void follow_flags(struct arena *arena, struct folder_tree *tree, const char *from,
                         struct strings *flags, struct strings *include_folders)
{
    *flags = search_flags_normalise(arena, *flags);
    for (size_t i = 0; i < flags->count; i++) {
        const char *folder = search_flag_folder(flags->items[i]);
        if (!folder || !(folder = path_real(arena, folder)) || path_is_under(folder, "/usr/include") ||
            file_exists(path_join(arena, folder, "cuda_runtime.h")))
            continue;
        strings_add(arena, include_folders, reach(arena, tree, from, folder));
        flags->items[i] = arena_printf(arena, "-I%s", include_folders->items[include_folders->count - 1]);
    }
}

bool submission_from_path_with(struct arena *arena, const char *path, const struct path_rules *rules,
                               struct submission *submission, struct error *error)
{
    const char *folder = path_real(arena, path_folder(arena, path));
    struct folder_tree tree = {.home = folder};
    size_t limit = notebook_is_named(path) ? NOTEBOOK_FILE_LIMIT : SUBMISSION_FILE_LIMIT;
    struct error problem = {0};
    errno = 0;
    if (!file_read(arena, path, limit, &tree.main_content, &problem)) {
        if (errno != EFBIG)
            return error_usage(error, "%s", problem.message);
        tree.main_content = submission_oversized(arena, limit);
    }
    if (!folder)
        return error_errno(error, "cannot find the folder of %s", path);
    for (size_t i = 0; i < rules->secrets.count; i++)
        if (!path_is_under(folder, rules->secrets.items[i]))
            strings_add(arena, &tree.secrets, rules->secrets.items[i]);
    struct submit_rules submit =
        rules->submit ? *rules->submit : (struct submit_rules){.patterns = rules->also};
    const char *real = path_join(arena, folder, path_name(path));
    for (size_t i = 1; i < depth_of(submit.main_file) && submission_in_folder(real, submit.main_file); i++)
        tree.home = path_folder(arena, tree.home);
    tree.root = tree.home;
    for (int i = 0; rules->climbs && i < MOST_FOLDERS_CLIMBED; i++)
        tree.root = path_folder(arena, tree.root);
    tree.main_name = real + strlen(tree.root) + (real[strlen(tree.root)] == '/');
    if (rules->flags)
        follow_flags(arena, &tree, folder, rules->flags, &submit.include_folders);
    submission_gather_for(arena, (struct file_tree){&tree, list_folder, read_in_folder}, tree.main_name,
                          &submit, submission);
    submission->folder =
        shown_folder(arena, path, depth_of(tree.main_name) - 1 - depth_of(submission->folder));
    return true;
}

bool submission_from_path(struct arena *arena, const char *path, struct strings also,
                          struct submission *submission, struct error *error)
{
    return submission_from_path_with(arena, path, &(struct path_rules){.also = also}, submission, error);
}
