// Each student's archives are read by a confined copy of this program, so that one that crashes, stalls or
// takes over libarchive costs no one else anything. It gets a private spool that holds those archives,
// appends their files to it, and prints a list. A worker then moves the spool's new part into the download's.

#include "intake/unpack.h"

#include "base/file.h"
#include "base/json.h"
#include "base/pool.h"
#include "intake/archive.h"
#include "intake/naming.h"

#include <stdio.h>
#include <unistd.h>

enum {
    MOST_FILES = 10000, // for one student
    MOST_PATH_BYTES = 2 << 20,
    DEEPEST = 4,
    BOMB_BYTES = 64 << 20, // a bomb unpacks to more than this, and to this many times its own size:
    BOMB_RATIO = 100,
    CPU_SECONDS = 60,
    MOST_SPOOLED = 600 << 20, // the budget for one student, and one more file of unknown size
    LONGEST_LIST = 64 << 20,
    PRIVATE_SPOOL = 4, // the descriptor of a process's channel
};

struct unpacking {
    struct arena *arena;
    struct download *download;
    struct student **students; // those with archives
    size_t student_count;
};

// One student's, in the confined process.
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
    if (file->spooled.offset) // nothing else writes here, so room that was not needed can be used again
        *unpacker->download->spool.end = file->spooled.offset + file->spooled.size;
    unpacker->room -= unpacker->bomb ? 0 : size;
}

static void unpack(struct unpacker *unpacker, struct download_file *archive, int depth)
{
    struct arena *scratch = arena_new();
    struct archive_source source = {unpacker->download->spool.descriptor, archive->spooled, archive->path,
                                    true};
    size_t first = unpacker->found.count;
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

static void mark_from_json(struct arena *arena, const json_t *json, struct download_file *file)
{
    int64_t state = json_get_integer(json, "state");
    const char *reason = json_get_text(arena, json, "reason");
    bool is_left_out = reason && (state == FILE_IGNORED || state == FILE_REFUSED || state == FILE_UNREADABLE);
    download_file_mark(file, is_left_out ? (enum file_state)state : FILE_READY, reason);
    file->spooled = (struct extent){json_get_integer(json, "offset"), json_get_integer(json, "size")};
}

// The answer has an array for each of the request's archives: the archive itself, and then what is in it.
struct bytes unpack_answer(struct arena *arena, struct bytes request_text, int spool)
{
    const json_t *request = json_parse(arena, request_text), *asked = json_object_get(request, "archives");
    _Atomic int64_t end = lseek(spool, 0, SEEK_END);
    struct encodings encodings = {arena, json_get_text(arena, request, "encoding"), .used = {0}};
    struct download download = {
        .options = {.ignored = json_get_strings(arena, request, "ignored"), .encodings = &encodings},
        .spool = {spool, &end},
    };
    struct unpacker unpacker = {arena, &download, .spooled = json_get_integer(request, "spooled")};
    json_t *archives = json_array();
    for (size_t i = 0; i < json_array_size(asked); i++) {
        struct download_file archive = {.path = json_get_text(arena, json_array_get(asked, i), "path")};
        mark_from_json(arena, json_array_get(asked, i), &archive);
        struct unpacker before = unpacker;
        if (archive.state == FILE_READY)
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
    return json_format(
        arena, json_pack("{s:o, s:o}", "archives", archives, "error", json_text(unpacker.error.message)),
        false);
}

void unpack_if_asked(int count, char **arguments)
{
    if (count != 2 || strcmp(arguments[1], UNPACK_ARGUMENT) != 0)
        return;
    struct arena *arena = arena_new();
    struct bytes request;
    if (!descriptor_read(arena, STDIN_FILENO, "the request", LONGEST_LIST, &request, NULL))
        _exit(EXIT_USAGE);
    struct bytes answer = unpack_answer(arena, request, PRIVATE_SPOOL);
    _exit(descriptor_write(STDOUT_FILENO, answer.data, answer.size) ? EXIT_PASSED : EXIT_UNGRADED);
}

// Puts the student's archives into the private spool.
static bool make_request(struct arena *arena, const struct download *download, const struct student *student,
                         const struct spool *own_spool, struct bytes *request, struct error *error)
{
    json_t *archives = json_array();
    bool copied = true;
    for (size_t i = 0; copied && i < student->files.count; i++) {
        struct download_file archive = *student->files.items[i];
        struct archive_source source;
        if (!is_packed(&archive))
            continue;
        struct arena *scratch = arena_new();
        if (archive_source_of(scratch, download, &archive, &source))
            copied = spool_append(own_spool, source.descriptor, source.extent, &archive.spooled, error);
        else
            download_file_mark(&archive, FILE_UNREADABLE, "cannot be read");
        arena_free(scratch);
        json_array_append_new(archives, file_to_json(&archive));
    }
    *request = json_format(arena,
                           json_pack("{s:o, s:o, s:o, s:I}", "archives", archives, "encoding",
                                     json_text(download->options.encodings->given), "ignored",
                                     json_strings(download->options.ignored), "spooled",
                                     (json_int_t)student->spooled_bytes),
                           false);
    return copied;
}

// Leaves `answer` empty, and says why, if the process did not finish.
static bool ask_confined(struct arena *arena, const struct sandbox *sandbox, const struct spool *own_spool,
                         struct bytes input, struct bytes *answer, const char **death, struct error *error)
{
    const char *program = sandbox_own_program(sandbox);
    struct process_request request = {
        .arguments = {(const char *[]){program, UNPACK_ARGUMENT, NULL}, 2},
        .folder = sandbox_folder(arena, sandbox, "unpack", error),
        .readable = {(const char *[]){program, NULL}, 1},
        .limits = {.cpu_seconds = CPU_SECONDS,
                   .wall_seconds = 10 * CPU_SECONDS,
                   .output_bytes = LONGEST_LIST,
                   .file_bytes = (size_t)*own_spool->end + MOST_SPOOLED},
        .input = input,
        .channel = own_spool->descriptor,
    };
    struct process_result result;
    if (!request.folder || !process_run(arena, sandbox, &request, &result, error))
        return false;
    if (result.succeeded)
        *answer = result.output;
    else
        *death = arena_printf(arena, "the unpacker %s", process_describe_end(arena, &request, &result));
    return true;
}

// Sends a line that says where the private spool's new part has gone, and then the answer.
static void unpack_student(void *context, struct arena *arena, size_t job, struct buffer *output)
{
    const struct unpacking *unpacking = context;
    const struct download *download = unpacking->download;
    struct spool own_spool;
    struct bytes request, answer = {0};
    struct extent added = {0}, moved = {0};
    struct error error = {0};
    const char *death = NULL;
    if (spool_open(arena, &own_spool, &error) &&
        make_request(arena, download, unpacking->students[job], &own_spool, &request, &error) &&
        ask_confined(arena, download->options.sandbox, &own_spool, request, &answer, &death, &error) &&
        !death) {
        added = (struct extent){*own_spool.end, lseek(own_spool.descriptor, 0, SEEK_END) - *own_spool.end};
        if (added.size > 0)
            spool_append(&download->spool, own_spool.descriptor, added, &moved, &error);
    }
    json_t *head = json_pack("{s:o, s:o, s:I, s:I, s:I}", "error", json_text(error.message), "death",
                             json_text(death), "from", (json_int_t)added.offset, "to",
                             (json_int_t)moved.offset, "size", (json_int_t)moved.size);
    buffer_printf(output, "%s\n", json_format(arena, head, false).data);
    buffer_add(output, answer.data, answer.size);
}

// The list is not trusted: a file must lie under its archive's path, and in what that process wrote.
static void adopt_files(const struct unpacking *unpacking, struct download_file *archive, const json_t *files,
                        const json_t *head)
{
    struct arena *arena = unpacking->arena;
    int64_t from = json_get_integer(head, "from"), size = json_get_integer(head, "size");
    mark_from_json(arena, json_array_get(files, 0), archive);
    if (archive->state == FILE_READY)
        download_file_mark(archive, FILE_UNREADABLE, "could not be unpacked");
    for (size_t i = 1; i < json_array_size(files) && i <= MOST_FILES; i++) {
        struct download_file *file = ARENA_NEW(arena, struct download_file);
        mark_from_json(arena, json_array_get(files, i), file);
        file->path = json_get_text(arena, json_array_get(files, i), "path");
        if (!file->path || !starts_with(file->path, archive->path) ||
            file->path[strlen(archive->path)] != '/')
            continue;
        struct extent *kept = &file->spooled;
        if (kept->offset < from || kept->size < 0 || kept->size > size ||
            kept->offset - from > size - kept->size)
            *kept = (struct extent){from, 0};
        kept->offset += json_get_integer(head, "to") - from;
        const char *inside = file->path + strlen(archive->path);
        if (file->state == FILE_READY && (strstr(inside, "/../") || strstr(inside, "//")))
            download_file_mark(file, FILE_REFUSED, "has .. in its path");
        file->name = arena_printf(arena, "%s%s", archive->name, inside);
        file->owner = archive->owner;
        file->hand_in = archive->hand_in;
        file_list_add(arena, &file->owner->files, file);
        file_list_add(arena, &unpacking->download->files, file);
    }
}

static bool student_unpacked(void *context, struct arena *arena, const struct pool_outcome *outcome,
                             struct error *error)
{
    const struct unpacking *unpacking = context;
    const struct student *student = unpacking->students[outcome->job];
    struct bytes rest = outcome->output, line = {0};
    const json_t *head = bytes_next_line(&rest, &line) ? json_parse(arena, line) : NULL;
    const json_t *answer = json_parse(arena, rest);
    const char *death = outcome->death ? outcome->death : json_get_text(arena, head, "death");
    const json_t *failed = json_get_bytes(arena, head, "error").size ? head : answer;
    if (json_get_bytes(arena, failed, "error").size)
        return error_machine(error, "%s", json_get_text(arena, failed, "error"));
    for (size_t i = 0, count = student->files.count, taken = 0; i < count; i++) {
        struct download_file *archive = student->files.items[i];
        if (!is_packed(archive))
            continue;
        if (answer)
            adopt_files(unpacking, archive, json_array_get(json_object_get(answer, "archives"), taken++),
                        head);
        else
            download_file_mark(archive, FILE_UNREADABLE,
                               arena_printf(unpacking->arena, "could not be unpacked: %s",
                                            death ? death : "the unpacker sent no list"));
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
