#include "base/file.h"
#include "base/text.h"
#include "cxx/notebook.h"
#include "intake/choice.h"
#include "intake/naming.h"
#include "rubric/rubric.h"

// By the file's own name, or else by the nearest part of its path that has an exercise's name in it.
static void find_exercise(struct arena *arena, struct strings exercises, struct download_file *file)
{
    const char *name = path_name(file->name);
    size_t offset;
    if (strcasestr(name, ".cu") || notebook_is_named(name))
        file->exercise = rubric_name_for_file(exercises, name);
    if (!file->exercise && file->plain_name)
        file->exercise = rubric_name_for_file(exercises, file->plain_name);
    file->is_named_after_it = file->exercise != NULL;
    if (!naming_source_suffix(file->plain_name ? file->plain_name : name))
        return;
    for (char *path = arena_strdup(arena, file->name); !file->exercise && *path;) {
        char *part = (char *)path_name(path);
        file->exercise = naming_exercise_within(exercises, part, &offset);
        part[part > path ? -1 : 0] = '\0';
    }
}

// Whether it is the course's own file for its exercise in that folder, however it was saved since.
static bool is_copy_of(struct arena *arena, const struct download *download, const struct download_file *file,
                       const char *course, const char *folder)
{
    struct bytes original, content;
    return file->exercise && file->state == FILE_READY &&
           file_read(arena, arena_printf(arena, "%s/%s/%s.cu", course, folder, file->exercise),
                     SUBMISSION_FILE_LIMIT, &original, NULL) &&
           download_read(arena, download, file, 4 * original.size + 2, &content) &&
           bytes_equal(text_decode(arena, content), text_decode(arena, original));
}

static void survey_file(const struct download *download, struct download_file *file, const char *course,
                        bool is_clone)
{
    static const char cloned[] = "belongs to the course, not to the student";
    static const char *const folders[] = {"rubrics", "tests", "bench", "grader"};
    for (size_t i = 0; is_clone && i < COUNT_OF(folders); i++) {
        if (naming_has_folder(file->name, folders[i])) {
            download_file_mark(file, FILE_IGNORED, cloned);
            return;
        }
    }
    struct arena *arena = arena_new();
    find_exercise(arena, download->options.exercises, file);
    file->is_starter = is_copy_of(arena, download, file, course, "exercises");
    if (is_clone && naming_has_folder(file->name, "solutions") &&
        is_copy_of(arena, download, file, course, "solutions"))
        download_file_mark(file, FILE_IGNORED, cloned);
    arena_free(arena);
}

static void list_notebook(struct arena *arena, const struct download *download, struct download_file *file)
{
    struct arena *scratch = arena_new();
    struct bytes content;
    struct notebook_files written = {0};
    if (download_read(scratch, download, file, NOTEBOOK_FILE_LIMIT, &content))
        written = notebook_files(scratch, content);
    for (size_t i = 0; i < written.count; i++)
        strings_add(arena, &file->writes, arena_strdup(arena, written.items[i].name));
    if (written.is_notebook && written.count == 0 && !file->is_named_after_it)
        download_file_mark(file, FILE_IGNORED, "is a notebook with no %%writefile, %%file or %%cuda cell");
    arena_free(scratch);
}

static void count_student(struct arena *arena, struct survey *survey, struct strings *found,
                          const char *exercise)
{
    if (!exercise || strings_contain(*found, exercise))
        return;
    strings_add(arena, found, exercise);
    size_t at = 0;
    while (at < survey->count && strcmp(survey->handed_in[at].name, exercise) != 0)
        at++;
    if (at == survey->count)
        ARENA_PUSH(arena, survey->handed_in, survey->count)->name = exercise;
    survey->handed_in[at].students++;
}

struct survey survey_download(struct arena *arena, const struct download *download, const char *course)
{
    struct survey survey = {0};
    for (size_t i = 0; i < download->student_count; i++) {
        struct file_list files = download->students[i]->files;
        struct strings found = {0};
        bool is_clone = false, has_source = false;
        for (size_t at = 0; at < files.count; at++)
            is_clone |= naming_has_folder(files.items[at]->name, "rubrics");
        for (size_t at = 0; at < files.count; at++) {
            struct download_file *file = files.items[at];
            if (file->state != FILE_IGNORED && !file->exercise) // a group's members share their files
                survey_file(download, file, course, is_clone);
            if (file->state == FILE_READY && notebook_is_named(file->name) && file->writes.count == 0)
                list_notebook(arena, download, file);
            has_source |= file->state == FILE_READY && !file->exercise && naming_source_suffix(file->name);
            if (file->state != FILE_IGNORED &&
                !(file->is_starter && naming_has_folder(file->name, "exercises")))
                count_student(arena, &survey, &found, file->exercise);
            for (size_t w = 0; w < file->writes.count; w++)
                count_student(
                    arena, &survey, &found,
                    rubric_name_for_file(download->options.exercises, path_name(file->writes.items[w])));
        }
        survey.unnamed += has_source && found.count == 0;
    }
    return survey;
}
