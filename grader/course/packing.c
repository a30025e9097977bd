#include "course/packing.h"

#include "base/buffer.h"
#include "base/file.h"
#include "base/install.h"

#include <archive.h>
#include <archive_entry.h>

#define LARGEST_FILE (256 * MIB)
// One date for every entry, so that equal bundles give equal archives. Zip knows none before 1980.
#define ENTRY_TIME 1000000000

bool packing_add_path(struct arena *arena, struct bundle *bundle, const char *name, const char *path,
                      struct error *error)
{
    struct source_file file = {.name = name};
    if (!folder_exists(path))
        return file_read(arena, path, LARGEST_FILE, &file.content, error) &&
               bundle_add(arena, bundle, ".", file, error);
    struct strings names;
    if (!folder_list(arena, path, &names, error))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (names.items[i][0] != '.' &&
            !packing_add_path(arena, bundle, path_join(arena, name, names.items[i]),
                              path_join(arena, path, names.items[i]), error))
            return false;
    return true;
}

static bool add_own(struct arena *arena, struct bundle *bundle, const char *name, const char *own,
                    struct error *error)
{
    struct error problem = {0};
    return packing_add_path(arena, bundle, name, path_join(arena, install_data_folder(arena), own),
                            &problem) ||
           error_machine(error, "this installation is not whole: %s", problem.message);
}

bool packing_add_template(struct arena *arena, struct bundle *bundle, const char *name, const char *template,
                          struct error *error)
{
    return add_own(arena, bundle, name, path_join(arena, "platforms", template), error);
}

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

static bool pack(struct arena *arena, const struct bundle *bundle, bool as_zip, struct bytes *packed,
                 struct error *error)
{
    struct buffer out = {0};
    struct archive *archive = archive_write_new();
    if (as_zip) {
        archive_write_set_format_zip(archive);
    } else {
        archive_write_set_format_pax_restricted(archive);
        archive_write_add_filter_gzip(archive);
        archive_write_set_options(archive, "gzip:!timestamp");
    }
    archive_write_set_bytes_in_last_block(archive, 1);
    bool written = archive_write_open(archive, &out, NULL, collect, NULL) == ARCHIVE_OK;
    for (size_t i = 0; written && i < bundle->count; i++)
        written = write_entry(archive, &bundle->files[i]);
    if (!written || archive_write_close(archive) != ARCHIVE_OK)
        written = error_machine(error, "cannot make an archive: %s", archive_error_string(archive));
    archive_write_free(archive);
    *packed = buffer_take(&out, arena);
    return written;
}

bool packing_zip(struct arena *arena, const struct bundle *bundle, struct bytes *zip, struct error *error)
{
    return pack(arena, bundle, true, zip, error);
}

bool packing_add_grader(struct arena *arena, struct bundle *bundle, const char *name, struct error *error)
{
    static const char *const parts[] = {"Makefile", "action.yml", "grader", "mk", "scripts/setup"};
    struct bundle source = {0};
    struct source_file packed = {.name = name};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!add_own(arena, &source, parts[i], parts[i], error))
            return false;
    return pack(arena, &source, false, &packed.content, error) &&
           bundle_add(arena, bundle, ".", packed, error);
}
