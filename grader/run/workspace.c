// The folder of a run: what is put there before it, and what is taken from there afterwards.

#include "base/file.h"
#include "base/spool.h"
#include "run/attempt.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEEPEST_KEPT = 8
};

static bool place_libraries(struct attempt *attempt, struct error *error)
{
    const struct program *program = attempt->request->program;
    for (size_t i = 0; i < program->library_count; i++) {
        attempt->libraries = path_join(attempt->arena, attempt->job, "libraries");
        const char *path =
            path_join(attempt->arena, attempt->libraries, path_name(program->libraries[i].name));
        if (!file_exists(path) && !file_create(path, program->libraries[i].content, 0500, error))
            return false;
    }
    return true;
}

bool workspace_prepare(struct attempt *attempt, struct error *error)
{
    struct arena *arena = attempt->arena;
    const struct run_request *request = attempt->request;
    if (!(attempt->job = sandbox_folder(arena, attempt->sandbox, "run", error)))
        return false;
    attempt->executable = path_join(arena, attempt->job, "program");
    attempt->folder = path_join(arena, attempt->job, "work");
    if (!file_create(attempt->executable, request->program->executable, 0500, error) ||
        !folder_make(attempt->folder, error) || !place_libraries(attempt, error))
        return false;
    for (size_t i = 0; i < request->file_count; i++) {
        const char *name = path_inside(arena, request->files[i].name);
        if (!name || !*name)
            return error_usage(error, "cannot copy %s into the run's folder: it is not a path inside it",
                               request->files[i].name);
        const char *path = path_join(arena, attempt->folder, name);
        if (!file_exists(path) && !file_create(path, request->files[i].content, 0600, error))
            return false;
    }
    return true;
}

// False if the failure was ours.
static bool read_written(const struct attempt *attempt, struct written_file *file, struct error *error)
{
    AUTO_CLOSE int descriptor = file_open_beneath(attempt->arena, attempt->folder, file->path, NULL);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        file->problem =
            errno == ENOENT ? "the program did not write it" : "it is not an ordinary file that can be read";
        return !error_is_shortage(errno) || error_errno(error, "cannot read %s", file->path);
    }
    if ((size_t)status.st_size > RUN_CAPTURE_BYTES) {
        file->problem = RUN_CAPTURE_TOO_LARGE;
        return true;
    }
    struct byte_spool spool = {.folder = attempt->job};
    char piece[64 * KIB];
    ssize_t got;
    while ((got = read(descriptor, piece, sizeof piece)) > 0)
        spool_add(&spool, (struct bytes){piece, (size_t)got});
    bool taken = got == 0 ? spool_take(&spool, attempt->arena, &file->content, error)
                          : error_errno(error, "cannot read %s", file->path);
    spool_clear(&spool);
    return taken;
}

static bool was_given(struct arena *arena, const struct run_request *request, const char *name,
                      struct bytes content)
{
    for (size_t i = 0; i < request->file_count; i++)
        if (strcmp(path_inside(arena, request->files[i].name), name) == 0)
            return bytes_equal(request->files[i].content, content);
    return false;
}

static bool keep_file(const struct attempt *attempt, const char *name, struct strings *discarded,
                      struct error *error)
{
    struct arena *arena = arena_new();
    const char *folder = attempt->request->keep_files_in;
    // Only to tell it from a file that it was given, the largest of those is enough.
    size_t limit = folder ? RUN_FILE_BYTES : 0;
    for (size_t i = 0; i < attempt->request->file_count; i++)
        limit =
            attempt->request->files[i].content.size > limit ? attempt->request->files[i].content.size : limit;
    struct bytes content;
    bool is_read = file_read_beneath(arena, attempt->folder, name, limit, &content, NULL), kept = true;
    bool is_new = !is_read || !was_given(arena, attempt->request, name, content);
    if (is_new && is_read && folder)
        kept = file_replace(path_join(arena, folder, name), content, 0666, error);
    else if (is_new)
        strings_add(attempt->arena, discarded, name);
    arena_free(arena);
    return kept;
}

// Links and hidden names stay behind: a .git or a .bashrc would run as the user.
static bool keep_files(const struct attempt *attempt, const char *under, int depth, struct strings *discarded,
                       struct error *error)
{
    struct arena *arena = attempt->arena;
    struct strings names;
    folder_list(arena, path_join(arena, attempt->folder, under), &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = depth ? path_join(arena, under, names.items[i]) : names.items[i];
        struct stat status;
        if (names.items[i][0] == '.' || lstat(path_join(arena, attempt->folder, name), &status) != 0)
            continue;
        if (S_ISREG(status.st_mode) && !keep_file(attempt, name, discarded, error))
            return false;
        if (S_ISDIR(status.st_mode) && depth < DEEPEST_KEPT &&
            !keep_files(attempt, name, depth + 1, discarded, error))
            return false;
    }
    return true;
}

bool workspace_collect(const struct attempt *attempt, struct observation *observation, struct error *error)
{
    const struct run_request *request = attempt->request;
    for (size_t i = 0; i < request->written_paths.count; i++) {
        struct written_file *file = ARENA_PUSH(attempt->arena, observation->files, observation->file_count);
        *file = (struct written_file){.path = request->written_paths.items[i], .content = bytes_of("")};
        if (!read_written(attempt, file, error))
            return false;
    }
    bool too_many = process_result(attempt->program)->limit == PROCESS_FILE_LIMIT;
    return !(request->keep_files_in || request->lists_discarded) || too_many ||
           keep_files(attempt, ".", 0, &observation->discarded, error);
}
