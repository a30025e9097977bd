#include "intake/listing.h"

#include "base/file.h"
#include "base/text.h"
#include "intake/naming.h"

#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>

enum {
    LONGEST_PATH = 1024,
};

struct download_file *listing_add(struct arena *arena, struct file_list *files, const char *raw_path)
{
    size_t tool_folder = naming_tool_folder(raw_path), size = tool_folder ? tool_folder : strlen(raw_path);
    if (tool_folder && files->count && strncmp(files->items[files->count - 1]->path, raw_path, size) == 0)
        return NULL;
    struct download_file *file = ARENA_NEW(arena, struct download_file);
    file->path = arena_strndup(arena, raw_path, size < LONGEST_PATH ? size : LONGEST_PATH);
    if (size > LONGEST_PATH)
        download_file_mark(file, FILE_REFUSED, "has a path longer than 1024 bytes");
    else if (tool_folder)
        download_file_mark(file, FILE_IGNORED, "is a tool's folder, ignored with all that is in it");
    else if (ends_with(raw_path, "/"))
        file->state = FILE_FOLDER;
    else if (naming_is_litter(raw_path))
        download_file_mark(file, FILE_IGNORED, "was added by the operating system");
    file_list_add(arena, files, file);
    return file;
}

// Bytes that cannot be read are spelled %XX, so that different names stay different.
static void add_unread(struct buffer *path, struct bytes part, bool has_slashes)
{
    for (size_t i = 0; i < part.size; i++) {
        bool is_second_half = has_slashes && part.data[i] == '\\' && i > 0 && (part.data[i - 1] & 0x80);
        buffer_printf(path, (part.data[i] & 0x80) || is_second_half ? "%%%02X" : "%c",
                      (unsigned char)part.data[i]);
    }
}

// Part by part, since a folder on disk may have one encoding and the files in it another. Backslashes are
// read only afterwards, since one can be half of a Japanese or Chinese character.
static char *decode_path(struct arena *arena, const char *raw_path, const char *encoding)
{
    struct buffer path = {0};
    for (const char *part = raw_path; *part;) {
        size_t length = strcspn(part, "/");
        struct utf8_text read = text_to_utf8(arena, (struct bytes){part, length}, encoding);
        if (read.encoding)
            buffer_add(&path, read.text.data, read.text.size);
        else
            add_unread(&path, read.text, strchr(raw_path, '/'));
        if (part[length])
            buffer_add_char(&path, '/');
        part += length + (part[length] != '\0');
    }
    buffer_reserve(&path, 1);
    return (char *)buffer_take(&path, arena).data;
}

// Drops "." and empty parts. False if the path leads out of its archive, or has a part that no disk takes.
static bool tidy_path(char *path, bool from_archive, const char **fault)
{
    for (char *slash = path; from_archive && (slash = strchr(slash, '\\'));)
        *slash = '/';
    bool absolute = path[0] == '/' || (from_archive && path[0] && starts_with(path + 1, ":/"));
    *fault = absolute ? "has an absolute path" : NULL;
    char *end = path + (path[0] == '/');
    for (const char *part = end; *part;) {
        size_t length = strcspn(part, "/"), with_slash = length + (part[length] == '/');
        if (length == 2 && starts_with(part, ".."))
            *fault = "has .. in its path";
        if (length > NAME_MAX)
            *fault = "has a name longer than 255 bytes";
        if (length > 1 || (length == 1 && *part != '.')) {
            memmove(end, part, with_slash);
            end += with_slash;
        }
        part += with_slash;
    }
    *end = '\0';
    return !*fault;
}

// All the names that are not UTF-8 are read together, since one alone is too short to tell by.
static const char *encoding_of_paths(struct arena *arena, struct encodings *encodings, struct file_list files,
                                     size_t first)
{
    struct buffer names = {0};
    for (size_t i = first; i < files.count; i++) {
        for (const char *part = files.items[i]->path; *part; part += *part == '/') {
            struct bytes name = {part, strcspn(part, "/")};
            if (!text_is_utf8(name))
                buffer_printf(&names, "%.*s\n", (int)name.size, name.data);
            part += name.size;
        }
    }
    const char *found =
        encodings_read(arena, encodings, buffer_take(&names, arena), "the download's file names").encoding;
    return found ? found : encodings->given ? encodings->given : "UTF-8";
}

// A pattern may leave out any folders before it.
static bool is_ignored(struct strings patterns, const char *path)
{
    for (size_t i = 0; i < patterns.count; i++)
        for (const char *tail = path; tail; tail = strchr(tail, '/') ? strchr(tail, '/') + 1 : NULL)
            if (strcmp(patterns.items[i], tail) == 0 ||
                fnmatch(patterns.items[i], tail, FNM_LEADING_DIR) == 0)
                return true;
    return false;
}

void listing_finish(struct arena *arena, const struct download_options *options, struct file_list files,
                    size_t first, const char *prefix)
{
    const char *encoding = encoding_of_paths(arena, options->encodings, files, first);
    for (size_t i = first; i < files.count; i++) {
        struct download_file *file = files.items[i];
        struct arena *scratch = arena_new();
        char *path = decode_path(scratch, file->path, encoding);
        const char *fault;
        if (!tidy_path(path, !file->disk_path, &fault) && file->state != FILE_FOLDER)
            download_file_mark(file, FILE_REFUSED, fault);
        else if (file->state == FILE_READY && (!*path || ends_with(path, "/")))
            file->state = FILE_FOLDER;
        else if (file->state == FILE_READY && (naming_is_litter(path) || naming_tool_folder(path)))
            download_file_mark(file, FILE_IGNORED, "was added by the operating system or a tool");
        if (*prefix || strcmp(path, file->path) != 0)
            file->path = arena_printf(arena, "%s%s%s", prefix, *prefix ? "/" : "", path);
        if (file->state != FILE_FOLDER && is_ignored(options->ignored, file->path))
            download_file_mark(file, FILE_IGNORED, IGNORED_ON_REQUEST);
        arena_free(scratch);
    }
}

struct walk {
    struct arena *arena;
    const struct download_options *options;
    const char *root;
    struct file_list *files;
};

static bool walk_folder(struct walk *walk, const char *folder, struct error *error);

static void walk_entry(struct walk *walk, struct arena *scratch, const char *path)
{
    const char *full_path = path_join(scratch, walk->root, path);
    if (strings_contain(walk->options->skipped, full_path))
        return;
    struct stat status = {0};
    bool found = lstat(full_path, &status) == 0;
    struct download_file *file = listing_add(
        walk->arena, walk->files, S_ISDIR(status.st_mode) ? arena_printf(scratch, "%s/", path) : path);
    if (!file)
        return;
    file->disk_path = file->path;
    if (file->state == FILE_FOLDER && !walk_folder(walk, file->path, NULL))
        download_file_mark(file, FILE_UNREADABLE, "is a folder that cannot be read");
    if (file->state != FILE_READY)
        return;
    if (!found)
        download_file_mark(file, FILE_UNREADABLE, "cannot be read");
    else if (!S_ISREG(status.st_mode))
        download_file_mark(file, FILE_REFUSED,
                           S_ISLNK(status.st_mode) ? "is a link" : "is not a regular file");
}

// LONGEST_PATH bounds the depth.
static bool walk_folder(struct walk *walk, const char *folder, struct error *error)
{
    struct arena *scratch = arena_new();
    struct strings names;
    bool listed = folder_list(scratch, path_join(scratch, walk->root, folder), &names, error);
    for (size_t i = 0; i < names.count; i++)
        walk_entry(walk, scratch, arena_printf(scratch, "%s%s", folder, names.items[i]));
    arena_free(scratch);
    return listed;
}

bool listing_of_folder(struct arena *arena, const struct download_options *options, struct file_list *files,
                       struct error *error)
{
    const char *root = path_real(arena, options->path);
    struct walk walk = {arena, options, root ? root : options->path, files};
    if (!walk_folder(&walk, "", error))
        return false;
    listing_finish(arena, options, *files, 0, "");
    return true;
}
