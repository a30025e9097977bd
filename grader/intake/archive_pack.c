#include "intake/archive.h"

#include <archive.h>
#include <archive_entry.h>

// One date for every entry, so that equal files give equal archives. Zip knows none before 1980.
#define ENTRY_TIME 1000000000

static la_ssize_t collect(struct archive *archive, void *buffer, const void *data, size_t size)
{
    (void)archive;
    buffer_add(buffer, data, size);
    return (la_ssize_t)size;
}

static bool write_entry(struct archive *archive, const struct source_file *file)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, file->name);
    archive_entry_set_mode(entry, AE_IFREG | (starts_with(file->content.data, "#!") ? 0755 : 0644));
    archive_entry_set_size(entry, (la_int64_t)file->content.size);
    archive_entry_set_mtime(entry, ENTRY_TIME, 0);
    bool written =
        archive_write_header(archive, entry) >= ARCHIVE_WARN &&
        (!file->content.size || archive_write_data(archive, file->content.data, file->content.size) ==
                                    (la_ssize_t)file->content.size);
    archive_entry_free(entry);
    return written;
}

bool archive_pack(struct arena *arena, const struct source_file *files, size_t count, enum archive_kind kind,
                  struct bytes *packed, struct error *error)
{
    struct buffer out = {0};
    struct arena *scope = arena_new();
    archive_use_utf8(scope);
    struct archive *archive = archive_write_new();
    if (kind == ARCHIVE_ZIP) {
        archive_write_set_format_zip(archive);
    } else {
        archive_write_set_format_pax_restricted(archive);
        archive_write_add_filter_gzip(archive);
        archive_write_set_options(archive, "gzip:!timestamp");
    }
    archive_write_set_bytes_in_last_block(archive, 1);
    bool written = archive_write_open(archive, &out, NULL, collect, NULL) == ARCHIVE_OK;
    for (size_t i = 0; written && i < count; i++)
        written = write_entry(archive, &files[i]);
    if (!written || archive_write_close(archive) != ARCHIVE_OK)
        written = error_machine(error, "cannot make an archive: %s", archive_error_string(archive));
    archive_write_free(archive);
    arena_free(scope);
    *packed = buffer_take(&out, arena);
    return written;
}
