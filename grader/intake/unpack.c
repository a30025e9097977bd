// Students' own archives are read in forked workers, under a limit of CPU time, so that one that crashes or
// stalls libarchive costs no one else anything. A worker fills the shared spool and sends back a list.

#include "base/file.h"
#include "base/json.h"
#include "base/pool.h"
#include "intake/archive.h"
#include "intake/naming.h"

#include <sys/time.h>

enum {
    MOST_FILES = 10000, // for one student
    MOST_PATH_BYTES = 2 << 20,
    DEEPEST = 4,
    BOMB_BYTES = 64 << 20, // a bomb unpacks to more than this, and to this many times its own size:
    BOMB_RATIO = 100,
    CPU_SECONDS = 60,
};

struct unpacking {
    struct arena *arena;
    struct download *download;
    struct student **students; // those with archives
    size_t student_count;
};

// One student's, in a worker.
struct unpacker {
    struct arena *arena;
    const struct download *download;
    struct file_list found;
    size_t path_bytes;
    int64_t spooled;
    int64_t room; // bytes that the outermost archive may still unpack to
    const char *bomb;
    struct error error; // once it has a message, the spool has failed
};

static bool is_packed(const struct download_file *file)
{
    return file->state == FILE_READY && naming_archive_suffix(file->path);
}

static void take_entry(struct unpacker *unpacker, struct archive_reader *reader)
{
    struct download_file *file = archive_reader_list(reader, unpacker->arena, &unpacker->found);
    if (!file)
        return;
    int64_t size = file->state == FILE_READY ? archive_reader_size(reader) : 0;
    unpacker->path_bytes += strlen(file->path);
    if (unpacker->found.count > MOST_FILES || unpacker->path_bytes > MOST_PATH_BYTES)
        unpacker->bomb = "holds more than 10,000 files or 2 MiB of names, like an archive bomb";
    else if (size > unpacker->room)
        unpacker->bomb = "unpacks to over 64 MiB and 100 times its own size, like an archive bomb";
    else if (file->state == FILE_READY)
        archive_reader_keep(reader, &unpacker->download->spool, file, &unpacker->spooled, &unpacker->error);
    unpacker->room -= unpacker->bomb ? 0 : size;
}

static void unpack(struct unpacker *unpacker, struct download_file *archive, int depth)
{
    struct arena *scratch = arena_new();
    struct archive_source source;
    size_t first = unpacker->found.count;
    if (!archive_source_of(scratch, unpacker->download, archive, &source)) {
        download_file_mark(archive, FILE_UNREADABLE, "cannot be read");
        arena_free(scratch);
        return;
    }
    source.is_students = true;
    if (depth == 1)
        unpacker->room =
            source.extent.size > BOMB_BYTES / BOMB_RATIO ? BOMB_RATIO * source.extent.size : BOMB_BYTES;
    if (depth > DEEPEST)
        unpacker->bomb = "nests archives more than 4 deep, like an archive bomb";
    struct archive_reader *reader = archive_reader_open(scratch, &source);
    while (!unpacker->bomb && !*unpacker->error.message && archive_reader_next(reader))
        take_entry(unpacker, reader);
    const char *problem = arena_strdup(unpacker->arena, archive_reader_problem(reader));
    arena_free(scratch);
    listing_finish(unpacker->arena, &unpacker->download->options, unpacker->found, first, archive->path);
    download_file_mark(archive, problem ? FILE_REFUSED : FILE_IGNORED,
                       problem ? problem : "is an archive, whose files are listed on their own");
    for (size_t i = first, end = unpacker->found.count; i < end && !unpacker->bomb; i++)
        if (is_packed(unpacker->found.items[i]))
            unpack(unpacker, unpacker->found.items[i], depth + 1);
}

static json_t *file_to_json(const struct download_file *file)
{
    return json_pack("{s:o, s:i, s:o, s:I, s:I}", "path", json_text(file->path), "state", file->state,
                     "reason", json_text(file->reason), "offset", (json_int_t)file->spooled.offset, "size",
                     (json_int_t)file->spooled.size);
}

// The answer has an array for each of the student's archives: the archive itself, and then what is in it.
static void unpack_student(void *context, struct arena *arena, size_t job, struct buffer *output)
{
    const struct unpacking *unpacking = context;
    const struct student *student = unpacking->students[job];
    struct unpacker unpacker = {arena, unpacking->download, .spooled = student->spooled_bytes};
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = CPU_SECONDS}, NULL);
    json_t *archives = json_array();
    for (size_t i = 0; i < student->files.count; i++) {
        struct download_file archive = *student->files.items[i];
        if (!is_packed(&archive))
            continue;
        struct unpacker before = unpacker;
        unpack(&unpacker, &archive, 1);
        if (unpacker.bomb) {
            download_file_mark(&archive, FILE_REFUSED, unpacker.bomb);
            unpacker.found.count = before.found.count;
            unpacker.path_bytes = before.path_bytes;
            unpacker.bomb = NULL;
        }
        json_t *files = json_pack("[o]", file_to_json(&archive));
        for (size_t at = before.found.count; at < unpacker.found.count; at++)
            if (unpacker.found.items[at]->state != FILE_FOLDER)
                json_array_append_new(files, file_to_json(unpacker.found.items[at]));
        json_array_append_new(archives, files);
    }
    json_t *answer =
        json_pack("{s:o, s:o}", "archives", archives, "error", json_text(unpacker.error.message));
    struct bytes text = json_format(arena, answer, false);
    buffer_add(output, text.data, text.size);
}

static void mark_from_json(struct arena *arena, const json_t *json, struct download_file *file)
{
    download_file_mark(file, (enum file_state)json_get_integer(json, "state"),
                       json_get_text(arena, json, "reason"));
    file->spooled = (struct extent){json_get_integer(json, "offset"), json_get_integer(json, "size")};
}

static void adopt_files(const struct unpacking *unpacking, struct download_file *archive, const json_t *files)
{
    struct arena *arena = unpacking->arena;
    mark_from_json(arena, json_array_get(files, 0), archive);
    for (size_t i = 1; i < json_array_size(files); i++) {
        struct download_file *file = ARENA_NEW(arena, struct download_file);
        mark_from_json(arena, json_array_get(files, i), file);
        file->path = json_get_text(arena, json_array_get(files, i), "path");
        file->name = arena_printf(arena, "%s%s", archive->name, file->path + strlen(archive->path));
        file->owner = archive->owner;
        file->attempt = archive->attempt;
        file_list_add(arena, &file->owner->files, file);
        file_list_add(arena, &unpacking->download->files, file);
    }
}

static bool student_unpacked(void *context, struct arena *arena, const struct pool_outcome *outcome,
                             struct error *error)
{
    const struct unpacking *unpacking = context;
    const struct student *student = unpacking->students[outcome->job];
    const json_t *answer = json_parse(arena, outcome->output);
    struct bytes failure = json_get_bytes(arena, answer, "error");
    if (failure.size)
        return error_machine(error, "%s", failure.data);
    for (size_t i = 0, count = student->files.count, taken = 0; i < count; i++) {
        struct download_file *archive = student->files.items[i];
        if (!is_packed(archive))
            continue;
        if (answer)
            adopt_files(unpacking, archive, json_array_get(json_object_get(answer, "archives"), taken++));
        else
            download_file_mark(archive, FILE_UNREADABLE,
                               arena_printf(unpacking->arena, "could not be unpacked: %s",
                                            outcome->death ? outcome->death : "its worker sent no list"));
    }
    return true;
}

bool unpack_students_archives(struct arena *arena, struct download *download, struct error *error)
{
    struct unpacking unpacking = {arena, download, NULL, 0};
    for (size_t i = 0; i < download->student_count; i++) {
        struct student *student = download->students[i];
        size_t at = 0;
        while (at < student->files.count && !is_packed(student->files.items[at]))
            at++;
        if (at < student->files.count)
            *ARENA_PUSH(arena, unpacking.students, unpacking.student_count) = student;
    }
    struct pool pool = {unpacking.student_count, download->options.workers, &unpacking,
                        unpack_student,          student_unpacked,          NULL};
    return pool_run(&pool, error);
}
