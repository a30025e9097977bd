#include "batch/store.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/install.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define MANIFEST "batch.json"
#define FORMAT "warpgrade batch"
#define DRAFTS "state/drafts"
#define BLOCK_SIZE (64 * KIB)
#define LARGEST_FILE (256 * MIB)

// Bytes of the lock file. Record locks reach across NFS, and forked workers do not inherit them.
enum {
    LOCK_REPORTS,
    LOCK_RECORDS
};

char *store_path(struct arena *arena, const struct store *store, const char *name)
{
    return path_join(arena, store->folder, name);
}

static bool read_manifest(struct arena *arena, struct store *store, struct error *error)
{
    struct bytes text;
    const char *path = store_path(arena, store, MANIFEST);
    if (!file_read(arena, path, MIB, &text, error))
        return false;
    const json_t *manifest = json_parse(arena, text);
    if (!bytes_equal(json_get_bytes(arena, manifest, "format"), bytes_of(FORMAT)))
        return error_usage(error, "%s was not written by warpgrade, or is damaged; use another folder", path);
    if (json_get_integer(manifest, "version") != STORE_VERSION)
        return error_usage(error,
                           "%s has version %lld of the folder's format, and this warpgrade reads version %d; "
                           "use another folder",
                           store->folder, (long long)json_get_integer(manifest, "version"), STORE_VERSION);
    store->has_seed = json_is_integer(json_object_get(manifest, "seed"));
    store->seed = (uint32_t)json_get_integer(manifest, "seed");
    return true;
}

static bool write_manifest(const struct store *store, struct error *error)
{
    struct arena *arena = arena_new();
    json_t *manifest =
        json_pack("{s:s, s:i, s:s, s:o}", "format", FORMAT, "version", STORE_VERSION, "warpgrade",
                  WARPGRADE_VERSION, "seed", store->has_seed ? json_integer(store->seed) : json_null());
    const char *text = arena_printf(arena, "%s\n", json_format(arena, manifest, true).data);
    bool written = file_replace(store_path(arena, store, MANIFEST), bytes_of(text), 0666, error);
    arena_free(arena);
    return written;
}

bool store_set_seed(struct store *store, uint32_t seed, struct error *error)
{
    if (store->has_seed && store->seed == seed)
        return true;
    store->has_seed = true;
    store->seed = seed;
    return write_manifest(store, error);
}

static bool claim_folder(struct arena *arena, const struct store *store, struct error *error)
{
    static const char *const ours[] = {"grades.csv",  "files.csv", "gradebook.csv",
                                       "index.html",  "feedback",  "feedback.zip",
                                       "changes.csv", "sources",   "state"};
    if (file_exists(store->folder))
        return error_usage(error, "%s is a file, not a folder", store->folder);
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        if (access(store_path(arena, store, ours[i]), F_OK) == 0 &&
            !file_exists(store_path(arena, store, MANIFEST)))
            return error_usage(error, "%s holds a %s that no batch wrote; move that, or use another folder",
                               store->folder, ours[i]);
    bool is_new = !folder_exists(store->folder);
    if (!folder_make(store->folder, error))
        return false;
    if (is_new) // grades are private, and clusters are shared
        chmod(store->folder, 0700);
    return true;
}

static bool lock_byte(const struct store *store, int descriptor, off_t byte, short type, struct error *error)
{
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    if (fcntl(descriptor, F_SETLK, &lock) == 0)
        return true;
    if (errno != EAGAIN && errno != EACCES) {
        fprintf(stderr, "warpgrade: %s cannot be locked (%s); take care that nothing else writes it\n",
                store->folder, strerror(errno));
        return true;
    }
    return error_machine(error, "%s is in use by another batch%s; wait for it, or use another folder",
                         store->folder, byte == LOCK_RECORDS ? " or its Slurm tasks" : "");
}

static void close_lock(void *descriptor)
{
    descriptor_close(descriptor);
}

static bool lock_folder(struct arena *arena, const struct store *store, enum store_use use,
                        struct error *error)
{
    int *lock = ARENA_NEW(arena, int);
    const char *path = store_path(arena, store, ".lock");
    *lock = open(path, (use == STORE_READ ? O_RDONLY : O_RDWR | O_CREAT) | O_CLOEXEC, 0666);
    if (*lock < 0)
        return use == STORE_READ || error_errno(error, "cannot write %s", path);
    arena_defer(arena, close_lock, lock);
    if (use != STORE_TASK &&
        !lock_byte(store, *lock, LOCK_REPORTS, use == STORE_READ ? F_RDLCK : F_WRLCK, error))
        return false;
    return use == STORE_READ ||
           lock_byte(store, *lock, LOCK_RECORDS, use == STORE_WRITE ? F_WRLCK : F_RDLCK, error);
}

bool store_open(struct arena *arena, const char *folder, enum store_use use, struct store *store,
                struct error *error)
{
    *store = (struct store){.folder = folder};
    const char *manifest = store_path(arena, store, MANIFEST);
    bool writes = use == STORE_WRITE || use == STORE_DISPATCH;
    if (!writes && !file_exists(manifest))
        return error_usage(error, "%s is not a batch's output folder: it has no " MANIFEST, folder);
    if ((writes && !claim_folder(arena, store, error)) || !lock_folder(arena, store, use, error))
        return false;
    if (!(file_exists(manifest) ? read_manifest(arena, store, error) : write_manifest(store, error)))
        return false;
    if (use == STORE_WRITE)
        folder_remove(store_path(arena, store, DRAFTS));
    return !writes || folder_make(store_path(arena, store, DRAFTS), error);
}

void store_stream_open(struct arena *arena, const struct store *store, const char *name,
                       struct store_stream *stream)
{
    unsigned long long unique = 0;
    *stream = (struct store_stream){.descriptor = -1, .path = store_path(arena, store, name)};
    if (getrandom(&unique, sizeof unique, 0) > 0 && folder_make(path_folder(arena, stream->path), NULL)) {
        stream->draft = store_path(arena, store, arena_printf(arena, DRAFTS "/%016llx", unique));
        stream->descriptor = open(stream->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (stream->descriptor < 0)
        stream->failure = errno ? errno : ENAMETOOLONG;
}

static void stream_write(struct store_stream *stream, struct bytes content)
{
    if (!stream->failure && !descriptor_write(stream->descriptor, content.data, content.size))
        stream->failure = errno;
}

void store_stream_flush(struct store_stream *stream)
{
    if (stream->pending.size < BLOCK_SIZE)
        return;
    stream_write(stream, buffer_bytes(&stream->pending));
    buffer_resize(&stream->pending, 0);
}

bool store_stream_close(struct store_stream *stream, struct error *error)
{
    stream_write(stream, buffer_bytes(&stream->pending));
    buffer_free(&stream->pending);
    if (stream->descriptor >= 0) {
        if (close(stream->descriptor) != 0 && !stream->failure)
            stream->failure = errno;
        if (!stream->failure && rename(stream->draft, stream->path) != 0)
            stream->failure = errno;
        if (stream->failure)
            unlink(stream->draft);
    }
    errno = stream->failure;
    return !stream->failure || error_errno(error, "cannot write %s", stream->path);
}

bool store_write(const struct store *store, const char *name, struct bytes content, struct error *error)
{
    struct arena *arena = arena_new();
    struct bytes old;
    bool written = file_read(arena, store_path(arena, store, name), content.size, &old, NULL) &&
                   bytes_equal(old, content);
    if (!written) {
        struct store_stream stream;
        store_stream_open(arena, store, name, &stream);
        stream_write(&stream, content);
        written = store_stream_close(&stream, error);
    }
    int cause = errno;
    arena_free(arena);
    errno = cause;
    return written;
}

bool store_copy(const struct store *from, const char *name, const struct store *to, const char *new_name,
                struct error *error)
{
    struct arena *arena = arena_new();
    struct bytes content;
    bool copied = file_read(arena, store_path(arena, from, name), LARGEST_FILE, &content, error) &&
                  store_write(to, new_name, content, error);
    arena_free(arena);
    return copied;
}

// A line of JSON with the files' names and sizes, and then their bytes.
struct bytes store_pack_submission(struct arena *arena, const struct submission *submission)
{
    json_t *files = json_array();
    for (size_t i = 0; i < submission->file_count; i++)
        json_array_append_new(files, json_pack("{s:o, s:I}", "name", json_text(submission->files[i].name),
                                               "size", (json_int_t)submission->files[i].content.size));
    struct buffer packed = {0};
    buffer_printf(
        &packed, "%s\n",
        json_format(arena, json_pack("{s:o, s:o}", "refusal", json_text(submission->refusal), "files", files),
                    false)
            .data);
    for (size_t i = 0; i < submission->file_count; i++)
        buffer_add(&packed, submission->files[i].content.data, submission->files[i].content.size);
    return buffer_take(&packed, arena);
}

char *store_submission_name(struct arena *arena, const char *key)
{
    return arena_printf(arena, "state/submissions/%s", key);
}

bool store_load_submission(struct arena *arena, const struct store *store, const char *key,
                           struct submission *submission, struct error *error)
{
    const char *path = store_path(arena, store, store_submission_name(arena, key));
    struct bytes rest, line;
    if (!file_read(arena, path, LARGEST_FILE, &rest, error))
        return false;
    if (strcmp(hash_of(arena, rest), key) != 0 || !bytes_next_line(&rest, &line))
        return error_machine(error, "%s is damaged; running the batch again mends it", path);
    const json_t *head = json_parse(arena, line), *files = json_object_get(head, "files");
    *submission = (struct submission){.refusal = json_get_text(arena, head, "refusal")};
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *name = json_get_text(arena, json_array_get(files, i), "name");
        size_t size = (size_t)json_get_integer(json_array_get(files, i), "size");
        if (!name || !path_inside(arena, name) || size > rest.size)
            return error_machine(error, "%s is damaged; running the batch again mends it", path);
        *ARENA_PUSH(arena, submission->files, submission->file_count) =
            (struct source_file){name, arena_bytes(arena, rest.data, size)};
        rest = (struct bytes){rest.data + size, rest.size - size};
    }
    return true;
}

char *store_record_name(struct arena *arena, const char *key)
{
    return arena_printf(arena, "state/records/%s", key);
}

struct bytes store_pack_record(struct arena *arena, const struct result *result)
{
    return json_format(arena, result_to_json(result, true), false);
}

bool store_unpack_record(struct arena *arena, struct bytes record, struct result *result)
{
    const json_t *json = json_parse(arena, record);
    return json && result_from_json(arena, json, result, &(struct error){0});
}

static const char *checksum_line(struct arena *arena, const char *name, struct bytes json)
{
    struct hash hash;
    hash_start(&hash);
    hash_string(&hash, name);
    hash_bytes(&hash, json);
    return arena_printf(arena, "%s\n", hash_finish(&hash, arena));
}

struct bytes store_seal(struct arena *arena, const char *name, struct bytes json)
{
    return bytes_of(
        arena_printf(arena, "%.*s\n%s", (int)json.size, json.data, checksum_line(arena, name, json)));
}

bool store_read_sealed(struct arena *arena, const struct store *store, const char *name, struct bytes *json)
{
    struct bytes rest;
    if (!file_read(arena, store_path(arena, store, name), LARGEST_FILE, &rest, NULL) ||
        !bytes_next_line(&rest, json))
        return false;
    return rest.size == 0 ||
           bytes_equal(rest, bytes_of(checksum_line(arena, name, *json))); // 0.1.0 wrote none
}

bool store_save_record(const struct store *store, const char *key, struct bytes record, struct error *error)
{
    struct arena *arena = arena_new();
    const char *name = store_record_name(arena, key);
    bool saved = store_write(store, name, store_seal(arena, name, record), error);
    arena_free(arena);
    return saved;
}

bool store_load_record(struct arena *arena, const struct store *store, const char *key, struct result *result)
{
    struct bytes record;
    return store_read_sealed(arena, store, store_record_name(arena, key), &record) &&
           store_unpack_record(arena, record, result);
}
