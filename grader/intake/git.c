#include "intake/git.h"

#include "base/buffer.h"
#include "base/file.h"
#include "cxx/gather.h"
#include "sandbox/sandbox.h"

#include <stdlib.h>
#include <unistd.h>

#define GIT_OUTPUT_BYTES (512 * MIB)
// Outside rubrics/ and solutions/, a course's repository may hold anything.
#define LARGEST_OTHER_FILE MIB
#define OTHER_FILES_BYTES (64 * MIB)

enum {
    GIT_SECONDS = 600
};

static bool run_git(struct arena *arena, const char *const *words, struct bytes input,
                    struct process_result *result, struct error *error)
{
    struct process_request request = {
        .input = input, .limits = {.wall_seconds = GIT_SECONDS, .output_bytes = GIT_OUTPUT_BYTES}};
    strings_add(arena, &request.arguments, "git");
    strings_add(arena, &request.arguments, "--no-replace-objects");
    for (; *words; words++)
        strings_add(arena, &request.arguments, *words);
    *result = (struct process_result){0};
    if (!process_run_trusted(arena, &request, result, error))
        return false;
    return result->succeeded ||
           error_machine(error, "git %s %s. %.*s", request.arguments.items[2],
                         process_describe_end(arena, &request, result), (int)result->errors.size,
                         result->errors.size ? result->errors.data : "");
}

// Its one line of output, or NULL.
static const char *ask_git(struct arena *arena, const char *const *words, struct error *error)
{
    struct process_result result;
    struct bytes line = bytes_of("");
    if (!run_git(arena, words, bytes_of(""), &result, error))
        return NULL;
    bytes_next_line(&result.output, &line);
    return arena_strndup(arena, line.data, line.size);
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct git_entry *)a)->path, ((const struct git_entry *)b)->path);
}

// Each record is "MODE TYPE OBJECT SIZE\tPATH". A tree can be forged to hold ".." or an absolute path.
static bool list_commit(struct arena *arena, struct git_commit *commit, struct error *error)
{
    struct process_result result;
    if (!run_git(arena, WORDS("ls-tree", "-r", "-z", "--long", "--full-tree", commit->id), bytes_of(""),
                 &result, error))
        return false;
    for (const char *at = result.output.data; at < result.output.data + result.output.size;
         at += strlen(at) + 1) {
        const char *path = strchr(at, '\t'), *object = strstr(at, " blob ");
        const char *inside = path ? path_inside(arena, ++path) : NULL;
        if (!inside || strcmp(inside, path) != 0 || !object || object > path)
            continue;
        object += strlen(" blob ");
        size_t length = strcspn(object, " ");
        *ARENA_PUSH(arena, commit->entries, commit->count) =
            (struct git_entry){path, arena_strndup(arena, object, length),
                               strtoull(object + length, NULL, 10), starts_with(at, "120000")};
    }
    if (commit->count)
        qsort(commit->entries, commit->count, sizeof *commit->entries, by_path);
    return true;
}

static bool explain_missing_history(struct arena *arena, const char *base, bool base_found,
                                    struct error *error)
{
    const char *shallow = ask_git(arena, WORDS("rev-parse", "--is-shallow-repository"), NULL);
    const char *branch = starts_with(base, "origin/") ? base + strlen("origin/") : base;
    const char *refspec =
        base_found ? "" : arena_printf(arena, " +refs/heads/%s:refs/remotes/origin/%s", branch, branch);
    bool is_id = strspn(base, "0123456789abcdef") == strlen(base);
    refspec = is_id && !base_found ? arena_printf(arena, " %s", base) : refspec;
    if (shallow && strcmp(shallow, "true") == 0)
        return error_machine(
            error,
            "this clone is shallow, and lacks the history that joins %s and HEAD. Fetch it:\n"
            "  git fetch --unshallow origin%s\n"
            "On GitHub, give actions/checkout `fetch-depth: 0`; on GitLab, set GIT_DEPTH to 0.",
            base, refspec);
    if (base_found)
        return error_usage(error, "%s and HEAD have no commit in common", base);
    return error_usage(
        error,
        "--base: this repository has no commit '%s'. If the remote has it, fetch it:\n  git fetch origin%s",
        base, refspec);
}

static const char *find_commit(struct arena *arena, const char *name)
{
    return ask_git(arena,
                   WORDS("rev-parse", "--verify", "--quiet", "--end-of-options",
                         arena_printf(arena, "%s^{commit}", name)),
                   NULL);
}

bool git_range_open(struct arena *arena, const char *base, struct git_range *range, struct error *error)
{
    *range = (struct git_range){0};
    if (!path_find_program(arena, "git"))
        return error_machine(error, "git was not found. Install the package git.");
    struct error problem = {0};
    const char *top = ask_git(arena, WORDS("rev-parse", "--show-toplevel"), &problem);
    if (!top || !(range->top = path_real(arena, top)))
        return error_usage(error, "ci must run inside a git repository: %s", problem.message);
    if (!(range->head.id = find_commit(arena, "HEAD")))
        return error_usage(error, "this repository has no commit yet");
    // A checkout in CI often has the branch only as the remote's.
    range->base.id = find_commit(arena, base);
    if (!range->base.id && !(range->base.id = find_commit(arena, arena_printf(arena, "origin/%s", base))))
        return explain_missing_history(arena, base, false, error);
    if (!(range->fork.id = ask_git(arena, WORDS("merge-base", range->base.id, range->head.id), NULL)))
        return explain_missing_history(arena, base, true, error);
    return list_commit(arena, &range->base, error) && list_commit(arena, &range->fork, error) &&
           list_commit(arena, &range->head, error);
}

const struct git_entry *git_find(const struct git_commit *commit, const char *path)
{
    return commit->count ? bsearch(&(struct git_entry){.path = path}, commit->entries, commit->count,
                                   sizeof *commit->entries, by_path)
                         : NULL;
}

struct strings git_changed(struct arena *arena, const struct git_commit *from, const struct git_commit *to)
{
    struct strings changed = {0};
    for (size_t i = 0; i < to->count; i++) {
        const struct git_entry *now = &to->entries[i], *before = git_find(from, now->path);
        if (!before || strcmp(before->object, now->object) != 0 || before->is_link != now->is_link)
            strings_add(arena, &changed, now->path);
    }
    for (size_t i = 0; i < from->count; i++)
        if (!git_find(to, from->entries[i].path))
            strings_add(arena, &changed, from->entries[i].path);
    return changed;
}

void git_leave_out(struct git_commit *commit, struct strings folders)
{
    size_t kept = 0;
    for (size_t i = 0; i < commit->count; i++) {
        bool is_inside = false;
        for (size_t j = 0; j < folders.count; j++)
            is_inside |= path_is_under(commit->entries[i].path, folders.items[j]);
        if (!is_inside)
            commit->entries[kept++] = commit->entries[i];
    }
    commit->count = kept;
}

static struct strings list_names(void *context, struct arena *arena, const char *folder)
{
    const struct git_commit *commit = context;
    const char *prefix = *folder ? arena_printf(arena, "%s/", folder) : "";
    struct strings names = {0};
    for (size_t i = 0; i < commit->count; i++) {
        if (!starts_with(commit->entries[i].path, prefix))
            continue;
        const char *name = commit->entries[i].path + strlen(prefix);
        struct bytes first_part = {name, strcspn(name, "/")};
        if (!names.count || !bytes_equal(first_part, bytes_of(names.items[names.count - 1])))
            strings_add(arena, &names, arena_strndup(arena, name, first_part.size));
    }
    return names;
}

static bool read_blob(void *context, struct arena *arena, const char *name, size_t limit,
                      struct bytes *content)
{
    struct git_commit *commit = context;
    const struct git_entry *entry = git_find(commit, name);
    if (!entry || entry->is_link)
        return false;
    struct process_result result = {.output = submission_oversized(arena, entry->size > limit ? limit : 0)};
    if (entry->size <= limit &&
        !run_git(arena, WORDS("cat-file", "blob", entry->object), bytes_of(""), &result, &commit->failure))
        return false;
    *content = result.output;
    return true;
}

struct file_tree git_file_tree(struct git_commit *commit)
{
    return (struct file_tree){commit, list_names, read_blob};
}

static struct git_commit course_files(struct arena *arena, const struct git_commit *commit,
                                      const char *prefix)
{
    struct git_commit chosen = {0};
    size_t others = 0;
    for (size_t i = 0; i < commit->count; i++) {
        struct git_entry entry = commit->entries[i];
        if (!starts_with(entry.path, prefix))
            continue;
        entry.path += strlen(prefix);
        if (starts_with(entry.path, "rubrics/") || starts_with(entry.path, "solutions/") ||
            (entry.size <= LARGEST_OTHER_FILE && (others += entry.size) <= OTHER_FILES_BYTES))
            *ARENA_PUSH(arena, chosen.entries, chosen.count) = entry;
    }
    return chosen;
}

bool git_extract(struct arena *arena, const struct git_commit *commit, const char *prefix, const char *folder,
                 struct error *error)
{
    struct git_commit chosen = course_files(arena, commit, prefix);
    struct buffer objects = {0};
    for (size_t i = 0; i < chosen.count; i++)
        buffer_printf(&objects, "%s\n", chosen.entries[i].object);
    struct process_result result;
    if (!run_git(arena, WORDS("cat-file", "--batch"), buffer_take(&objects, arena), &result, error))
        return false;
    // Each object is a line about it, its bytes, and a newline.
    struct bytes rest = result.output, line;
    for (size_t i = 0; i < chosen.count; i++) {
        const struct git_entry *entry = &chosen.entries[i];
        if (!bytes_next_line(&rest, &line) || rest.size <= entry->size)
            return error_machine(error, "git cannot read %s of %s", entry->path, commit->id);
        const char *path = path_join(arena, folder, entry->path),
                   *content = arena_strndup(arena, rest.data, entry->size);
        if (!folder_make(path_folder(arena, path), error))
            return false;
        if (entry->is_link ? symlink(content, path) != 0
                           : !file_create(path, (struct bytes){content, entry->size}, 0600, NULL))
            return error_errno(error, "cannot write %s", path);
        rest = (struct bytes){rest.data + entry->size + 1, rest.size - entry->size - 1};
    }
    return true;
}
