#include "intake/archive.h"

#include "base/file.h"
#include "cxx/notebook.h"
#include "intake/naming.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_ENTRIES = 1000000,
    STUDENT_BUDGET = 256 << 20, // bytes in the spool
    DATA_BUDGET = 32 << 20,     // past it only code, archives and small files are kept
    SMALL_FILE = 64 << 10,
};

struct archive_reader {
    struct arena *arena;
    struct archive_source source;
    int64_t position;
    struct archive *archive;
    struct archive_entry *entry;
    uint32_t entry_count;
    const char *problem;
    char input[16 * KIB], output[64 * KIB];
};

static la_ssize_t read_source(struct archive *archive, void *context, const void **data)
{
    struct archive_reader *reader = context;
    int64_t left = reader->source.extent.size - reader->position;
    size_t wanted = left < 0 ? 0 : left < (int64_t)sizeof reader->input ? (size_t)left : sizeof reader->input;
    ssize_t got = pread(reader->source.descriptor, reader->input, wanted,
                        reader->source.extent.offset + reader->position);
    if (got < 0)
        archive_set_error(archive, errno, "%s", strerror(errno));
    else
        reader->position += got;
    *data = reader->input;
    return got;
}

static la_int64_t seek_source(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    (void)archive;
    struct archive_reader *reader = context;
    int64_t from = whence == SEEK_SET   ? 0
                   : whence == SEEK_CUR ? reader->position
                                        : reader->source.extent.size;
    if (__builtin_add_overflow(from, offset, &from) || from < 0 || from > reader->source.extent.size)
        return ARCHIVE_FATAL;
    return reader->position = from;
}

static void close_reader(void *object)
{
    struct archive_reader *reader = object;
    archive_read_free(reader->archive);
}

static void restore_locale(void *locale)
{
    freelocale(uselocale(locale));
}

void archive_use_utf8(struct arena *arena)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (locale)
        arena_defer(arena, restore_locale, uselocale(locale));
}

static const char *describe_damage(struct archive_reader *reader)
{
    const char *detail = archive_error_string(reader->archive);
    if (detail && strcasestr(detail, "encrypt"))
        return "is locked with a password";
    if (detail && starts_with(detail, "Unrecognized archive format"))
        return "is not a zip, tar, 7z or rar archive";
    return arena_printf(reader->arena, "is damaged (%.*s)", detail ? (int)strcspn(detail, "\n") : 9,
                        detail ? detail : "cut short");
}

struct archive_reader *archive_reader_open(struct arena *arena, const struct archive_source *source)
{
    // Not support_filter_all, which would start programs for the rarer filters.
    static int (*const supports[])(struct archive *) = {
        archive_read_support_format_zip,  archive_read_support_format_tar,   archive_read_support_format_7zip,
        archive_read_support_format_rar,  archive_read_support_format_rar5,  archive_read_support_filter_xz,
        archive_read_support_filter_gzip, archive_read_support_filter_bzip2, archive_read_support_filter_zstd,
    };
    struct archive_reader *reader = ARENA_NEW(arena, struct archive_reader);
    reader->arena = arena;
    reader->source = *source;
    archive_use_utf8(arena);
    if (!(reader->archive = archive_read_new()))
        error_out_of_memory();
    arena_defer(arena, close_reader, reader);
    for (size_t i = 0; i < COUNT_OF(supports); i++)
        supports[i](reader->archive);
    archive_read_set_read_callback(reader->archive, read_source);
    archive_read_set_seek_callback(reader->archive, seek_source);
    archive_read_set_callback_data(reader->archive, reader);
    if (archive_read_open1(reader->archive) < ARCHIVE_WARN)
        reader->problem = describe_damage(reader);
    return reader;
}

bool archive_reader_next(struct archive_reader *reader)
{
    if (reader->problem)
        return false;
    int status = archive_read_next_header(reader->archive, &reader->entry);
    if (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
        if (++reader->entry_count <= MOST_ENTRIES)
            return true;
        reader->problem = "holds more than a million files";
    } else if (status != ARCHIVE_EOF) {
        reader->problem = describe_damage(reader);
    }
    return false;
}

const char *archive_reader_problem(const struct archive_reader *reader)
{
    return reader->problem;
}

int64_t archive_reader_size(const struct archive_reader *reader)
{
    int64_t size = archive_entry_size(reader->entry);
    return size < 0 ? INT64_MAX : size;
}

struct download_file *archive_reader_list(struct archive_reader *reader, struct arena *arena,
                                          struct file_list *files)
{
    const char *path = archive_entry_pathname(reader->entry);
    mode_t type = archive_entry_filetype(reader->entry);
    path = path ? path : archive_entry_pathname_utf8(reader->entry);
    struct download_file *file = listing_add(arena, files, path ? path : "(a name that cannot be read)");
    if (!file)
        return NULL;
    file->entry = reader->entry_count - 1;
    if (file->state != FILE_READY)
        return file;
    if (!path) {
        download_file_mark(file, FILE_UNREADABLE, "is not in the encoding that its archive claims");
    } else if (type == AE_IFDIR) {
        file->path = arena_printf(arena, "%s/", file->path);
        file->state = FILE_FOLDER;
    } else if (type == AE_IFLNK || archive_entry_hardlink(reader->entry)) {
        download_file_mark(file, FILE_REFUSED, "is a link");
    } else if (type != AE_IFREG) {
        download_file_mark(file, FILE_REFUSED, "is not a regular file");
    }
    return file;
}

// How much of the file is worth having, or -1 after marking it. A size of 0 is one that is not known.
static int64_t room_for(struct download_file *file, int64_t size, int64_t used)
{
    bool whole = naming_archive_suffix(file->path) || ends_with(file->path, "submission_metadata.yml");
    size_t limit = notebook_is_named(file->path) ? NOTEBOOK_FILE_LIMIT : SUBMISSION_FILE_LIMIT;
    int64_t most = whole ? STUDENT_BUDGET : (int64_t)limit + 1;
    if (!whole && !naming_is_code(file->path) &&
        (size >= most || (size > SMALL_FILE && used > DATA_BUDGET))) {
        download_file_mark(file, FILE_IGNORED, "is too large to be part of a submission");
        return -1;
    }
    int64_t room = size && (whole || size < most) ? size : most;
    if ((size ? room : 0) > STUDENT_BUDGET - used) {
        download_file_mark(file, FILE_REFUSED, "is past the limit of 256 MiB for one student");
        return -1;
    }
    return room;
}

static bool write_at(int descriptor, const char *data, size_t size, int64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = pwrite(descriptor, data + done, size - done, offset + (int64_t)done);
        if (wrote < 0 && errno != EINTR)
            return false;
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    return true;
}

static void mark_unread(const struct archive_reader *reader, struct download_file *file)
{
    const char *detail = archive_error_string(reader->archive);
    enum file_state state = reader->source.is_students ? FILE_REFUSED : FILE_UNREADABLE;
    if (archive_entry_is_encrypted(reader->entry))
        download_file_mark(file, state, "is locked with a password");
    else if (detail && (strcasestr(detail, "unsupported") || strcasestr(detail, "support ")))
        download_file_mark(file, FILE_UNREADABLE, "is compressed in a way that libarchive cannot read");
    else
        download_file_mark(file, state, "is damaged in its archive");
}

bool archive_reader_keep(struct archive_reader *reader, const struct spool *spool, struct download_file *file,
                         int64_t *used, struct error *error)
{
    file->spooled = (struct extent){0};
    int64_t size = archive_reader_size(reader);
    if (size == 0 && archive_entry_size_is_set(reader->entry))
        return true;
    int64_t room = room_for(file, size, *used);
    if (room < 0)
        return true;
    struct extent *kept = &file->spooled;
    kept->offset = atomic_fetch_add(spool->end, room);
    // Asking for one byte more than there is makes libarchive check the sum.
    for (la_ssize_t got = 1; got != 0 && kept->size <= room;) {
        int64_t left = room - kept->size;
        got = archive_read_data(reader->archive, reader->output,
                                left < (int64_t)sizeof reader->output ? (size_t)left + 1
                                                                      : sizeof reader->output);
        if (got < 0) {
            mark_unread(reader, file);
            break;
        }
        int64_t taken = got < left ? got : left;
        if (!write_at(spool->descriptor, reader->output, (size_t)taken, kept->offset + kept->size))
            return error_errno(error, "cannot unpack the download into the temporary folder (TMPDIR)");
        kept->size += taken;
        if (got > left && room == size)
            download_file_mark(file, FILE_REFUSED, "is larger than its archive claims");
        if (got > left)
            break;
    }
    *used += kept->size;
    return true;
}

bool listing_of_archive(struct arena *arena, const struct download_options *options,
                        const struct archive_source *source, struct file_list *files, const char **problem)
{
    struct arena *scratch = arena_new();
    struct archive_reader *reader = archive_reader_open(scratch, source);
    while (archive_reader_next(reader))
        archive_reader_list(reader, arena, files);
    *problem = arena_strdup(arena, reader->problem);
    arena_free(scratch);
    listing_finish(arena, options, *files, 0, source->path);
    return !*problem;
}

static void close_spool(void *object)
{
    struct spool *spool = object;
    munmap((void *)spool->end, sizeof *spool->end);
    close(spool->descriptor);
}

bool spool_open(struct arena *arena, struct spool *spool, struct error *error)
{
    struct arena *scratch = arena_new();
    const char *folder = folder_temporary(scratch, "spool", error);
    spool->descriptor =
        folder ? open(path_join(scratch, folder, "spool"), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (folder && spool->descriptor < 0)
        error_errno(error, "cannot write in %s", folder);
    arena_free(scratch);
    if (spool->descriptor < 0)
        return false;
    spool->end = mmap(NULL, sizeof *spool->end, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (spool->end == MAP_FAILED)
        error_out_of_memory();
    struct spool *copy = ARENA_NEW(arena, struct spool);
    *copy = *spool;
    arena_defer(arena, close_spool, copy);
    return true;
}

bool spool_append(const struct spool *spool, int descriptor, struct extent from, struct extent *to,
                  struct error *error)
{
    char block[64 * KIB];
    *to = (struct extent){atomic_fetch_add(spool->end, from.size), 0};
    for (ssize_t got; to->size < from.size; to->size += got) {
        int64_t left = from.size - to->size;
        got = pread(descriptor, block, left < (int64_t)sizeof block ? (size_t)left : sizeof block,
                    from.offset + to->size);
        if (got <= 0 || !write_at(spool->descriptor, block, (size_t)got, to->offset + to->size))
            return error_errno(error, "cannot unpack the download into the temporary folder (TMPDIR)");
    }
    return true;
}

static int compare_entries(const void *a, const void *b)
{
    uint32_t first = (*(struct download_file *const *)a)->entry,
             second = (*(struct download_file *const *)b)->entry;
    return (first > second) - (first < second);
}

bool spool_fill(const struct download *download, const struct archive_source *source, struct file_list files,
                struct error *error)
{
    struct arena *arena = arena_new();
    struct file_list wanted = {0};
    for (size_t i = 0; i < files.count; i++)
        if (files.items[i]->state == FILE_READY)
            file_list_add(arena, &wanted, files.items[i]);
    if (wanted.count)
        qsort(wanted.items, wanted.count, sizeof *wanted.items, compare_entries);
    struct archive_reader *reader = archive_reader_open(arena, source);
    bool written = true;
    for (size_t i = 0; written && i < wanted.count; i++) {
        struct download_file *file = wanted.items[i];
        while (reader->entry_count <= file->entry && archive_reader_next(reader))
            continue;
        if (reader->entry_count <= file->entry && reader->problem) { // go round the entry that stopped it
            reader = archive_reader_open(arena, source);
            while (reader->entry_count <= file->entry && archive_reader_next(reader))
                continue;
        }
        int64_t unowned = 0;
        if (reader->entry_count <= file->entry)
            written = error_usage(error, "%s %s", download->options.path,
                                  reader->problem ? reader->problem : "changed while it was being read");
        else
            written = archive_reader_keep(reader, &download->spool, file,
                                          file->owner ? &file->owner->spooled_bytes : &unowned, error);
    }
    arena_free(arena);
    return written;
}

static void close_descriptor(void *descriptor)
{
    descriptor_close(descriptor);
}

bool archive_source_of(struct arena *arena, const struct download *download, const struct download_file *file,
                       struct archive_source *source)
{
    *source = (struct archive_source){.descriptor = download->spool.descriptor, .path = ""};
    const char *path = download->options.path;
    if (file) {
        source->path = file->path;
        source->extent = file->spooled;
        if (!file->disk_path)
            return true;
        path = path_join(arena, path, file->disk_path);
    }
    int *descriptor = ARENA_NEW(arena, int);
    *descriptor = source->descriptor =
        open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | (file ? O_NOFOLLOW : 0));
    arena_defer(arena, close_descriptor, descriptor);
    struct stat status;
    if (*descriptor < 0 || fstat(*descriptor, &status) != 0)
        return false;
    source->extent = (struct extent){0, status.st_size};
    errno = ESPIPE;
    return S_ISREG(status.st_mode);
}
