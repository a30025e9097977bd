#include "intake/download.h"

#include "base/file.h"
#include "base/text.h"
#include "cxx/notebook.h"
#include "intake/layout.h"
#include "intake/listing.h"
#include "intake/naming.h"
#include "intake/unpack.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LONGEST_NAME = 200,
    MOST_OUTER_ARCHIVES = 3,
};

bool download_read(struct arena *arena, const struct download *download, const struct download_file *file,
                   size_t limit, struct bytes *content)
{
    struct arena *scratch = arena_new();
    struct archive_source source;
    bool whole = archive_source_of(scratch, download, file, &source);
    size_t size = (size_t)source.extent.size <= limit ? (size_t)source.extent.size : limit + 1;
    char *data = arena_alloc(arena, size + 1);
    for (size_t done = 0; whole && done < size;) {
        ssize_t got =
            pread(source.descriptor, data + done, size - done, source.extent.offset + (int64_t)done);
        whole = got > 0;
        done += whole ? (size_t)got : 0;
    }
    arena_free(scratch);
    *content = (struct bytes){data, size};
    return whole;
}

// The download's only archive, if it has no sources beside it.
static struct download_file *only_archive(const struct download *download)
{
    struct download_file *only = NULL;
    for (size_t i = 0; i < download->files.count; i++) {
        struct download_file *file = download->files.items[i];
        if (file->state != FILE_READY || notebook_is_named(file->path))
            continue;
        if (naming_source_suffix(file->path) || (only && naming_archive_suffix(file->path)))
            return NULL;
        only = naming_archive_suffix(file->path) ? file : only;
    }
    return only;
}

// Browsers and mail put downloads into further archives and folders. Steps `source` into such an archive.
static bool enter_wrapped_download(struct arena *arena, struct download *download,
                                   struct archive_source *source, bool *entered, struct error *error)
{
    struct download_file *archive = only_archive(download);
    *entered = false;
    if (!archive)
        return true;
    if (!archive->disk_path && !spool_fill(download, source, (struct file_list){&archive, 1}, error))
        return false;
    struct archive_source inner;
    struct file_list files = {0};
    const char *problem;
    if (archive->state != FILE_READY || !archive_source_of(arena, download, archive, &inner) ||
        !listing_of_archive(arena, &download->options, &inner, &files, &problem) ||
        !layout_is_class(download, files, archive->path))
        return true;
    for (size_t i = 0; i < download->files.count; i++) {
        struct download_file *file = download->files.items[i];
        if (file->state == FILE_READY)
            download_file_mark(file, FILE_IGNORED,
                               file == archive ? "is the download" : "lies beside the download");
        if (file->state != FILE_FOLDER)
            file_list_add(arena, &files, file);
    }
    download->files = files;
    *source = inner;
    return *entered = true;
}

// Leaves the source's path NULL if the files are in a folder.
static bool list_files(struct arena *arena, struct download *download, struct archive_source *source,
                       struct error *error)
{
    const char *path = download->options.path, *problem;
    if (folder_exists(path)) {
        if (!listing_of_folder(arena, &download->options, &download->files, error))
            return false;
    } else if (!archive_source_of(arena, download, NULL, source)) {
        return error_usage(error, "cannot read %s: %s", path, strerror(errno));
    } else if (!listing_of_archive(arena, &download->options, source, &download->files, &problem)) {
        return error_usage(error, "%s %s%s", path, problem,
                           naming_source_suffix(path)           ? "; `warpgrade check` grades single files"
                           : starts_with(problem, "is damaged") ? "; download it again"
                                                                : "");
    }
    bool entered = true;
    for (int depth = 0; entered && depth < MOST_OUTER_ARCHIVES; depth++)
        if (!enter_wrapped_download(arena, download, source, &entered, error))
            return false;
    return true;
}

static const char *distinction_of(const struct student *student)
{
    return student->person.id ? student->person.id : student->section ? student->section : "";
}

static int compare_students(const void *a, const void *b)
{
    const struct student *first = *(struct student *const *)a, *second = *(struct student *const *)b;
    int order = strcmp(first->person.name, second->person.name);
    return order ? order : strcmp(distinction_of(first), distinction_of(second));
}

// Sorts the students, and joins those of one name and number or section.
static void join_students(struct arena *arena, struct download *download)
{
    size_t count = 0;
    if (download->student_count)
        qsort(download->students, download->student_count, sizeof *download->students, compare_students);
    for (size_t i = 0; i < download->student_count; i++) {
        const struct student *next = download->students[i];
        if (count == 0 || compare_students(&download->students[count - 1], &next) != 0)
            download->students[count++] = download->students[i];
        struct student *student = download->students[count - 1];
        for (size_t at = 0; at < next->files.count; at++) {
            next->files.items[at]->owner = student;
            if (student != next)
                file_list_add(arena, &student->files, next->files.items[at]);
        }
    }
    download->student_count = count;
}

// Makes names safe to print, and gives namesakes their numbers or sections.
static void finish_names(struct arena *arena, struct download *download)
{
    const char *before = NULL;
    for (size_t i = 0; i < download->student_count; i++) {
        struct person *person = &download->students[i]->person;
        const char *name = person->name, *distinction = distinction_of(download->students[i]);
        bool shared =
            (before && strcmp(name, before) == 0) ||
            (i + 1 < download->student_count && !strcmp(name, download->students[i + 1]->person.name));
        before = name;
        person->name = text_excerpt(arena, bytes_of(name), LONGEST_NAME);
        if (shared && *distinction) {
            strings_add(arena, &person->aliases, person->name);
            person->name = arena_printf(arena, "%s (%s)", person->name,
                                        text_excerpt(arena, bytes_of(distinction), LONGEST_NAME));
        }
        file_list_sort(download->students[i]->files);
    }
    if (download->student_count)
        qsort(download->students, download->student_count, sizeof *download->students, compare_students);
    // What is still equal was cut short or spelled out alike.
    for (size_t i = 1, first = 0; i < download->student_count; i++) {
        struct person *person = &download->students[i]->person;
        if (strcmp(person->name, download->students[first]->person.name) == 0)
            person->name = arena_printf(arena, "%s (%zu)", person->name, i - first + 1);
        else
            first = i;
    }
}

bool download_open(struct arena *arena, const struct download_options *options, struct download *download,
                   struct error *error)
{
    *download = (struct download){.options = *options};
    struct archive_source source = {0};
    if (!spool_open(arena, &download->spool, error) || !list_files(arena, download, &source, error))
        return false;
    const struct platform *platform = layout_assign(arena, download);
    download->layout = platform ? platform->name : NULL;
    download->pools_uploads = platform && platform->pools_uploads;
    join_students(arena, download);
    if ((source.path && !spool_fill(download, &source, download->files, error)) ||
        (options->sandbox && !unpack_students_archives(arena, download, error)) ||
        (platform && platform->name_students && !platform->name_students(arena, download, error)))
        return false;
    join_students(arena, download);
    finish_names(arena, download);
    file_list_sort(download->files);
    return true;
}
