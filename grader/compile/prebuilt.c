// The instructor's part of a build, made once for a class and kept in the cache.
//
// It is made in a compile that no student's file is in, so nothing of one student's can reach another. For a
// project, the command runs on placeholders that do not compile. Whatever it still makes, and does not hold
// the placeholders' word, cannot depend on the student, however loosely the Makefile states what depends on
// what.

#include "base/file.h"
#include "base/hash.h"
#include "compile/cache.h"
#include "compile/compilation.h"
#include "compile/patterns.h"
#include "cxx/file_kind.h"
#include "cxx/syntax.h"
#include "model/codec_fields.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

// Within what the cache takes for one entry.
#define MOST_BYTES_KEPT (30 * MIB)

struct kept_file {
    const char *name;     // from the root
    struct bytes content; // or a link's target
    uint32_t mode;
    struct timespec changed;
};

struct prebuilt {
    const char *root; // that it was made in
    struct bytes log; // ptxas's figures
    struct kept_file *files;
    size_t count;
};

#define OWNER struct kept_file
static const struct codec_field kept_file[] = {FIELD(name, TEXT),
                                               FIELD(content, BYTES),
                                               FIELD(mode, NUMBER),
                                               FIELD(changed.tv_sec, NUMBER),
                                               FIELD(changed.tv_nsec, NUMBER),
                                               {0}};
#undef OWNER

#define OWNER struct prebuilt
static const struct codec_field whole[] = {
    FIELD(root, TEXT), FIELD(log, BYTES), LIST(files, count, kept_file), {0}};

// False if there is no such part.
static bool choose_sources(const struct compilation *plan, struct sources *own)
{
    struct arena *arena = plan->arena;
    const struct sources *all = plan->sources;
    const struct project *project = &plan->request->project;
    *own = (struct sources){.included = all->included};
    strings_extend(arena, &own->units, (struct strings){all->units.items, all->shared_unit_count});
    for (size_t i = 0; i < all->count; i++)
        if (all->is_provided[i]) {
            sources_add(arena, own, all->files[i], true);
            own->moves_lines |=
                file_is_source(all->files[i].name) && syntax_moves_lines(all->files[i].content);
        }
    bool has_part = project->command ? own->count > 0 : own->units.count > 0;
    for (size_t i = 0; project->command && i < project->submitted.count; i++) {
        const char *name = project->submitted.items[i];
        has_part &= !file_is_build_script(name) && strcmp(path_name(name), "*") != 0;
        if (!strpbrk(name, "*?") && file_is_source(name))
            sources_add(arena, own, (struct source_file){name, bytes_of("#error " PREBUILT_PLACEHOLDER "\n")},
                        false);
    }
    return has_part;
}

static bool is_worth_keeping(const struct compilation *compilation, const char *name,
                             const struct stat *status)
{
    const char *program = compilation->request->project.program;
    if (!compilation->request->project.command)
        return S_ISREG(status->st_mode) && !starts_with(name, SOURCES_FOLDER) &&
               (ends_with(name, "/unit.o") || ends_with(name, ".ptx"));
    return (starts_with(name, SOURCES_FOLDER "/") || starts_with(name, "links/")) &&
           (S_ISDIR(status->st_mode) || status->st_mtime != COMPILATION_PROVIDED_TIME) &&
           !(program && !S_ISDIR(status->st_mode) && strcmp(path_name(name), path_name(program)) == 0);
}

static bool read_kept(const struct compilation *compilation, struct arena *arena, const char *path,
                      struct kept_file *file)
{
    file->content = bytes_of("");
    if (S_ISLNK(file->mode)) {
        char *target = arena_alloc(arena, PATH_MAX + 1);
        file->content.data = target;
        return (file->content.size = (size_t)readlink(path, target, PATH_MAX)) <= PATH_MAX;
    }
    return S_ISDIR(file->mode) ||
           compilation_read(compilation, arena, file->name, MOST_BYTES_KEPT, &file->content);
}

// All or nothing, since a build may not notice that a part is gone.
static void keep_files(const struct compilation *compilation, struct arena *arena, struct prebuilt *prebuilt)
{
    FTS *walk =
        fts_open((char *[]){arena_strdup(arena, compilation->root), NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    size_t total = 0;
    bool is_whole = walk != NULL;
    for (const FTSENT *entry; is_whole && (entry = fts_read(walk));) {
        if (entry->fts_level == 0 || entry->fts_info == FTS_DP)
            continue;
        is_whole = entry->fts_info != FTS_DNR && entry->fts_info != FTS_NS && entry->fts_info != FTS_ERR;
        const char *name = entry->fts_path + strlen(compilation->root) + 1;
        if (!is_whole || !is_worth_keeping(compilation, name, entry->fts_statp))
            continue;
        struct kept_file file = {arena_strdup(arena, name), .mode = entry->fts_statp->st_mode,
                                 .changed = entry->fts_statp->st_mtim};
        is_whole = read_kept(compilation, arena, entry->fts_path, &file);
        if (is_whole && !memmem(file.content.data, file.content.size, PREBUILT_PLACEHOLDER,
                                strlen(PREBUILT_PLACEHOLDER))) {
            *ARENA_PUSH(arena, prebuilt->files, prebuilt->count) = file;
            is_whole = (total += file.content.size + strlen(name)) <= MOST_BYTES_KEPT;
        }
    }
    if (walk)
        fts_close(walk);
    prebuilt->count = is_whole ? prebuilt->count : 0;
}

static enum step_end make(const struct compilation *plan, const struct sources *own, bool quickly,
                          struct prebuilt *prebuilt)
{
    struct compilation compilation = *plan;
    compilation.arena = arena_new();
    compilation.sources = own;
    compilation.is_prebuild = true;
    bool is_project = plan->request->project.command;
    enum step_end end = !compilation_open(&compilation, false) ? STEP_BROKEN
                        : is_project                           ? project_run_command(&compilation, false)
                        : quickly                              ? compilation_compile_quickly(&compilation)
                                                               : compilation_compile_plainly(&compilation);
    if (end == STEP_DONE || (end == STEP_REFUSED && is_project && !compilation.limit_met)) {
        end = STEP_DONE;
        prebuilt->root = arena_strdup(plan->arena, compilation.root);
        struct bytes figures =
            patterns_replace_all(compilation.arena, "(?m)^(?!ptxas info|    \\d+ bytes stack).*\n?",
                                 buffer_bytes(compilation.log), "");
        prebuilt->log = arena_bytes(plan->arena, figures.data, figures.size);
        keep_files(&compilation, plan->arena, prebuilt);
    }
    arena_free(compilation.arena);
    return end;
}

static const char *key_of(const struct compilation *plan, const struct sources *own)
{
    struct compile_request request = *plan->request;
    request.submission = &(struct submission){.files = own->files, .file_count = own->count};
    request.provided_count = request.constant_count = 0;
    request.harness = request.harness ? &(struct source_file){.name = ""} : NULL;
    struct hash hash;
    hash_start(&hash);
    hash_string(&hash, compile_key(plan->arena, plan->toolkit, &request));
    hash_strings(&hash, own->units);
    hash_string(&hash, submission_beside_first(plan->arena, plan->request->submission, ""));
    return hash_finish(&hash, plan->arena);
}

bool prebuilt_get(const struct compilation *plan, bool quickly, const struct prebuilt **found)
{
    struct arena *arena = plan->arena;
    struct sources own;
    *found = NULL;
    if (!plan->cache || !choose_sources(plan, &own))
        return true;
    const char *key = key_of(plan, &own);
    AUTO_CLOSE int lock = cache_lock(plan->cache, key);
    struct prebuilt *prebuilt = ARENA_NEW(arena, struct prebuilt);
    struct bytes stored;
    if (!cache_get(plan->cache, arena, key, &stored) ||
        !codec_read(arena, codec_schema(arena, whole), stored, whole, prebuilt)) {
        *prebuilt = (struct prebuilt){0};
        enum step_end end = make(plan, &own, quickly, prebuilt);
        if (end == STEP_REFUSED && quickly && !plan->request->project.command)
            end = make(plan, &own, false, prebuilt);
        if (end == STEP_BROKEN)
            return false;
        // An empty one is kept too, so that no other student waits for the same failure.
        struct buffer out = {0};
        codec_write(&out, whole, prebuilt);
        cache_put(plan->cache, key, buffer_bytes(&out));
        buffer_free(&out);
    }
    *found = prebuilt->count ? prebuilt : NULL;
    return true;
}

static bool restore_file(const struct compilation *compilation, const char *old_root,
                         const struct kept_file *file)
{
    struct arena *arena = compilation->arena;
    const char *path = path_join(arena, compilation->root, file->name);
    // CMake writes whole paths into its Makefiles.
    struct bytes content = strlen(file->content.data) == file->content.size
                               ? patterns_replace_text(arena, file->content, old_root, compilation->root)
                               : file->content;
    if (!S_ISDIR(file->mode))
        unlink(path);
    bool made = S_ISDIR(file->mode)   ? folder_make(path, NULL)
                : S_ISLNK(file->mode) ? symlink(content.data, path) == 0
                                      : file_create(path, content, file->mode & 0777, NULL);
    return (made && utimensat(AT_FDCWD, path, (struct timespec[]){file->changed, file->changed},
                              AT_SYMLINK_NOFOLLOW) == 0) ||
           compilation_names_clash(errno) || error_errno(compilation->error, "cannot write %s", path);
}

bool prebuilt_restore(struct compilation *compilation, const struct prebuilt *prebuilt)
{
    for (size_t i = 0; i < prebuilt->count; i++)
        if (!restore_file(compilation, prebuilt->root, &prebuilt->files[i]))
            return false;
    buffer_add(compilation->log, prebuilt->log.data, prebuilt->log.size);
    compilation->first_unit = compilation->sources->shared_unit_count;
    return true;
}
