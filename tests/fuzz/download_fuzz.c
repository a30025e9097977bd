// A download's layout: each line is a path in it, and what follows a tab is that file's content. The input is
// also read as a student's archive. Every file must end up with a student or with a reason.

#include "base/file.h"
#include "intake/choice.h"
#include "intake/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_zip(struct arena *arena, struct bytes listing, int descriptor)
{
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_zip_set_compression_store(zip);
    archive_write_open_fd(zip, descriptor);
    for (struct bytes line; bytes_next_line(&listing, &line);) {
        char *content = arena_strndup(arena, line.data, line.size), *path = strsep(&content, "\t");
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, path);
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_entry_set_size(entry, (la_int64_t)bytes_of(content).size);
        if (*path && archive_write_header(zip, entry) >= ARCHIVE_WARN && content)
            archive_write_data(zip, content, strlen(content));
        archive_entry_free(entry);
    }
    archive_write_free(zip);
}

static void read_download(struct arena *arena, int descriptor)
{
    struct download download;
    struct download_options options = {
        .path = arena_printf(arena, "/proc/self/fd/%d", descriptor),
        .exercises = {(const char *[]){"lab", "lab_two"}, 2},
        .encodings = &(struct encodings){.arena = arena},
    };
    if (!download_open(arena, &options, &download, NULL))
        return;
    survey_download(arena, &download, "/nonexistent");
    struct wanted_exercise wanted = {.name = "lab",
                                     .main_file = "lab.cu",
                                     .rules = &(struct submit_rules){.main_file = "lab.cu"},
                                     .is_the_only_one = true};
    for (size_t i = 0; i < download.student_count; i++)
        choice_make(arena, arena, &download, download.students[i], &wanted, &(struct choice){0});
    for (size_t i = 0; i < download.files.count; i++) {
        const struct download_file *file = download.files.items[i];
        if (file->state != FILE_FOLDER && !file->owner && !file->reason)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    AUTO_CLOSE int zip = memfd_create("download", 0);
    AUTO_CLOSE int spool = memfd_create("spool", 0);
    write_zip(arena, (struct bytes){(const char *)data, size}, zip);
    read_download(arena, zip);
    const char *request = arena_printf(arena, "{\"archives\": [{\"path\": \"a.zip\", \"size\": %zu}]}", size);
    if (!descriptor_write(spool, data, size) || !unpack_answer(arena, bytes_of(request), spool).size)
        abort();
    arena_free(arena);
    return 0;
}
