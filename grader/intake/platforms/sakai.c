// TITLE/FAMILY, GIVEN(LOGIN)/Submission attachment(s)/FILE, beside timestamp.txt and what the instructor gave
// back. Without folders, underscores stand for the slashes. Several submitters are parted by "; ". Feedback
// comes back in the same tree, under "Feedback Attachment(s)".

#include "intake/layout.h"

#define SUBMITTED "Submission attachment(s)"
#define RETURNED "Feedback Attachment(s)"

static bool read_label(struct arena *arena, const char *name, bool is_folder, struct label *label)
{
    const char *end = is_folder ? strrchr(name, ')') : strstr(name, ")_");
    const char *open = end ? memrchr(name, '(', (size_t)(end - name)) : NULL;
    if (!open || (is_folder && end[1]) || open + 1 == end || !memchr(name, ',', (size_t)(open - name)) ||
        open[-1] == ' ')
        return false;
    label->person.name = arena_strndup(arena, name, (size_t)(end + 1 - name));
    const char *file = is_folder ? "" : end + strlen(")_");
    label->name = arena_strdup(arena, file + (starts_with(file, SUBMITTED "_") ? strlen(SUBMITTED "_") : 0));
    return true;
}

// ISO 8601, or in older versions "20260924212600123" in UTC.
static void read_timestamp(const struct download *download, struct download_file *file)
{
    struct arena *arena = arena_new();
    struct bytes saved;
    if (file->state == FILE_READY && download_read(arena, download, file, KIB, &saved)) {
        const char *text = arena_strndup(arena, saved.data, strcspn(saved.data, "\r\n"));
        if (strspn(text, "0123456789") >= strlen("20260924212600"))
            text = arena_printf(arena, "%.4s-%.2s-%.2sT%.2s:%.2s:%.2sZ", text, text + 4, text + 6, text + 8,
                                text + 10, text + 12);
        moment_parse_start(text, &file->hand_in->at);
    }
    arena_free(arena);
}

static void sort_files(struct arena *arena, const struct download *download, const struct student *folder)
{
    for (size_t i = 0; i < folder->files.count; i++) {
        struct download_file *file = folder->files.items[i];
        const char *own_folder = strstr(file->path, arena_printf(arena, "%s/", folder->person.name));
        if (own_folder && !strstr(folder->person.name, "); "))
            file->hand_in->feedback_prefix =
                arena_printf(arena, "%.*s%s/" RETURNED "/", (int)(own_folder - file->path), file->path,
                             folder->person.name);
        if (strcmp(file->name, "timestamp.txt") == 0)
            read_timestamp(download, file);
        if (starts_with(file->name, SUBMITTED "/"))
            file->name += strlen(SUBMITTED "/");
        else if (starts_with(file->name, RETURNED) || ends_with(file->name, "_submissionText.html") ||
                 strings_contain(
                     (struct strings){(const char *[]){"timestamp.txt", "comments.txt", "feedbackText.html"},
                                      3},
                     file->name))
            download_file_mark(file, FILE_IGNORED, "was added by Sakai, and is not an uploaded file");
    }
}

static bool name_students(struct arena *arena, struct download *download, struct error *error)
{
    (void)error;
    struct student **folders = download->students;
    size_t count = download->student_count;
    download->students = NULL;
    download->student_count = 0;
    for (size_t i = 0; i < count; i++) {
        sort_files(arena, download, folders[i]);
        char *rest = arena_strdup(arena, folders[i]->person.name);
        for (char *name; (name = strsep(&rest, ";"));) {
            struct student *student = ARENA_NEW(arena, struct student);
            char *login = strrchr(name, '(');
            if (login && login > name + 1) {
                *login++ = '\0';
                login[strcspn(login, ")")] = '\0';
                student->person.id = login;
                strings_add(arena, &student->person.accounts, login);
            }
            student->person.name = name + (name[0] == ' ' && name[1]);
            strings_add(arena, &student->person.aliases, folders[i]->person.name);
            for (size_t at = 0; at < folders[i]->files.count; at++)
                file_list_add(arena, &student->files, folders[i]->files.items[at]);
            *ARENA_PUSH(arena, download->students, download->student_count) = student;
        }
    }
    return true;
}

const struct platform platform_sakai = {"Sakai", .read_label = read_label, .name_students = name_students};
