// The sorted list of paths is read as a tree. Going down from the top, each level is a platform's download, a
// wrapper, a folder for each exercise or section, or else a folder, archive or file for each student.

#include "intake/layout.h"

#include "base/file.h"
#include "base/map.h"
#include "cxx/notebook.h"
#include "intake/naming.h"

#include <stdlib.h>
#include <strings.h>

enum {
    DEEPEST_WRAPPER = 8
};

static const struct platform *const platforms[] = {
    &platform_moodle, &platform_blackboard, &platform_gradescope, &platform_brightspace,
    &platform_sakai,  &platform_ilias,      &platform_canvas};

// A file, or a folder with all that is under it.
struct child {
    const char *name;
    bool is_folder;
    bool has_work; // a source, an archive, or something refused that may have been one
    struct file_list files;
    size_t inside; // where, in their paths, what follows the name begins
};

struct level {
    struct child *children;
    size_t count, folders, with_work, folders_with_work;
};

struct assignment {
    struct arena *arena, *scratch;
    struct download *download;
    const struct platform *platform;
    const char *section; // the one being read; may be NULL
};

static int compare_paths(const void *a, const void *b)
{
    const struct download_file *first = *(struct download_file *const *)a,
                               *second = *(struct download_file *const *)b;
    int order = strcmp(first->path, second->path);
    return order ? order : (first->entry > second->entry) - (first->entry < second->entry);
}

void file_list_sort(struct file_list files)
{
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, compare_paths);
}

static bool is_work(const struct download_file *file)
{
    return file->state == FILE_REFUSED || file->state == FILE_UNREADABLE ||
           (file->state == FILE_READY &&
            (naming_source_suffix(file->path) || naming_archive_suffix(file->path)));
}

// Also "" and "..", with which absolute and climbing paths begin.
static bool is_hidden(const char *name)
{
    return name[0] == '\0' || name[0] == '.' || strcasecmp(name, "__MACOSX") == 0;
}

static struct level level_of(struct arena *arena, struct file_list files, size_t start)
{
    struct level level = {0};
    for (size_t i = 0, end; i < files.count; i = end) {
        const char *name = files.items[i]->path + start;
        size_t length = strcspn(name, "/");
        struct child child = {arena_strndup(arena, name, length),
                              name[length] == '/',
                              false,
                              {files.items + i, 0},
                              start + length + (name[length] == '/')};
        end = i + 1;
        while (child.is_folder && end < files.count &&
               !strncmp(files.items[end]->path + start, name, length + 1))
            end++;
        for (child.files.count = 0; child.files.count < end - i; child.files.count++)
            child.has_work |= is_work(child.files.items[child.files.count]);
        if (is_hidden(child.name) || (!child.is_folder && naming_is_litter(child.name)))
            continue;
        *ARENA_PUSH(arena, level.children, level.count) = child;
        level.folders += child.is_folder;
        level.with_work += child.has_work;
        level.folders_with_work += child.is_folder && child.has_work;
    }
    return level;
}

static struct level level_under(struct arena *arena, const struct child *folder)
{
    return level_of(arena, folder->files, folder->inside);
}

static bool is_repeated(struct map *seen, const char *text)
{
    void **slot = map_slot(seen, bytes_of(text));
    bool repeated = text && *slot;
    *slot = seen;
    return repeated;
}

// Whether it explains at least half of the names that matter.
static bool explains(const struct platform *platform, const struct level *level)
{
    struct arena *arena = arena_new();
    struct map *seen = map_new(arena);
    size_t explained = 0, unexplained = 0;
    bool has_index = !platform->index_file, repeats = false;
    for (const struct child *child = level->children; child < level->children + level->count; child++) {
        struct label label = {0};
        has_index = has_index || strcmp(child->name, platform->index_file) == 0;
        if (platform->read_label(arena, child->name, child->is_folder, &label))
            explained += child->has_work || level->with_work == 0 || !platform->has_common_names;
        else
            unexplained += child->has_work;
        if (platform->has_one_label_each)
            repeats |= is_repeated(seen, label.person.id) ||
                       is_repeated(seen, label.person.accounts.count ? label.person.accounts.items[0] : NULL);
    }
    arena_free(arena);
    return explained && explained >= unexplained && has_index && !repeats;
}

static const struct platform *platform_of(const struct level *level)
{
    for (size_t i = 0; i < COUNT_OF(platforms); i++)
        if (explains(platforms[i], level))
            return platforms[i];
    return NULL;
}

// The exercise that is all of the name, less its ending.
static const char *exercise_named(const struct download *download, const char *name)
{
    size_t offset = 0;
    const char *exercise = naming_exercise_within(download->options.exercises, name, &offset);
    size_t ending = naming_source_suffix(name) + naming_archive_suffix(name);
    return exercise && strlen(exercise) + ending == strlen(name) ? exercise : NULL;
}

static bool could_be_student(const struct download *download, const struct child *child)
{
    static const char *const parts_of_a_project[] = {
        "src", "include", "tests", "exercise", "exercises", "solutions", "rubrics", "build",
        "old", "backup",  "new",   "final",    "draft",     "copy",      "v",       "version",
        "try", "attempt", "part",  "lab",      "hw",        "homework",  "task",    "week",
    };
    size_t length = strcspn(child->name, "0123456789 _-");
    bool only_numbered = child->name[length + strspn(child->name + length, "0123456789 _-")] == '\0';
    for (size_t i = 0; only_numbered && i < COUNT_OF(parts_of_a_project); i++)
        if (strlen(parts_of_a_project[i]) == length &&
            strncasecmp(child->name, parts_of_a_project[i], length) == 0)
            return false;
    return child->has_work && !exercise_named(download, child->name);
}

static bool sounds_like_wrapper(const struct download *download, const char *name)
{
    static const char *const words[] = {"submissions", "download", "export",
                                        "assignment",  "class",    "students"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(name, words[i]))
            return true;
    const char *own_name = path_name(download->options.path);
    size_t length = strlen(own_name) - naming_archive_suffix(own_name);
    return exercise_named(download, name) || (strlen(name) == length && strncmp(name, own_name, length) == 0);
}

static bool holds_class(const struct download *download, struct arena *arena, const struct child *folder,
                        int depth)
{
    struct level level = level_under(arena, folder);
    if (platform_of(&level))
        return true;
    size_t students = 0, answers = 0, classes = 0;
    for (const struct child *child = level.children; child < level.children + level.count; child++) {
        students += could_be_student(download, child);
        answers +=
            !child->is_folder && naming_source_suffix(child->name) && exercise_named(download, child->name);
        if (child->is_folder && child->has_work && depth < DEEPEST_WRAPPER &&
            (level.with_work == 1 || exercise_named(download, child->name)))
            classes += holds_class(download, arena, child, depth + 1);
    }
    if (students == 1 && depth == 0)
        return classes || (!answers && sounds_like_wrapper(download, folder->name));
    return students > answers + 1 || (classes && classes == level.with_work);
}

bool layout_is_class(const struct download *download, struct file_list files, const char *folder)
{
    struct arena *arena = arena_new();
    file_list_sort(files);
    bool is_class = holds_class(download, arena,
                                &(struct child){path_name(folder), true, true, files, strlen(folder) + 1}, 0);
    arena_free(arena);
    return is_class;
}

static void give(struct assignment *assignment, const struct child *child, const struct label *label)
{
    struct arena *arena = assignment->arena;
    struct student *student = ARENA_NEW(arena, struct student);
    struct hand_in *hand_in = ARENA_NEW(arena, struct hand_in);
    student->person = label->person;
    student->section = label->section;
    student->is_group = label->is_group;
    *hand_in = label->hand_in;
    *ARENA_PUSH(arena, assignment->download->students, assignment->download->student_count) = student;
    for (size_t i = 0; i < child->files.count; i++) {
        struct download_file *file = child->files.items[i];
        const char *rest = file->path + child->inside;
        file->name = !*label->name ? rest
                     : *rest       ? arena_printf(arena, "%s/%s", label->name, rest)
                                   : label->name;
        file->plain_name = child->is_folder ? NULL : label->plain_name;
        file->owner = student;
        file->hand_in = hand_in;
        if (label->ignored && file->state == FILE_READY)
            file->reason = label->ignored;
        if (file->state != FILE_FOLDER)
            file_list_add(arena, &student->files, file);
    }
}

static void assign_platform(struct assignment *assignment, const struct level *level,
                            const struct platform *platform)
{
    assignment->platform = platform;
    for (const struct child *child = level->children; child < level->children + level->count; child++) {
        struct label label = {.name = ""};
        if (platform->read_label(assignment->arena, child->name, child->is_folder, &label))
            give(assignment, child, &label);
        else if (platform->index_file && strcmp(child->name, platform->index_file) == 0)
            child->files.items[0]->reason =
                arena_printf(assignment->arena, "is %s's list of who handed in what", platform->name);
    }
}

static char *trimmed(struct arena *arena, const char *text, size_t size)
{
    static const char joiners[] = "_-. ";
    while (size && strchr(joiners, text[size - 1]))
        size--;
    while (size && strchr(joiners, *text))
        text++, size--;
    return arena_strndup(arena, text, size);
}

// "student-001.cu", "student-001_EXERCISE.cu" or "EXERCISE_student-001.zip". False if it names no one.
static bool read_file_label(const struct assignment *assignment, const char *name, struct label *label)
{
    struct arena *arena = assignment->arena;
    const char *plain = strstr(name, " (") ? naming_without_copy_number(arena, name) : NULL;
    size_t archive_ending = naming_archive_suffix(name), offset = 0;
    const char *stem = plain && strlen(plain) == strlen(name) - strlen(" (1)") ? plain : name;
    size_t size = strlen(stem) - archive_ending - naming_source_suffix(name);
    const char *exercise = naming_exercise_within(assignment->download->options.exercises, stem, &offset);
    label->name = arena_strdup(arena, name);
    if (!exercise || offset + strlen(exercise) > size) {
        label->person.name = arena_strndup(arena, stem, size);
    } else if (offset > 0) {
        label->person.name = trimmed(arena, stem, offset);
        label->name += offset;
    } else {
        label->person.name = trimmed(arena, stem + strlen(exercise), size - strlen(exercise));
        label->name = archive_ending ? label->name : arena_printf(arena, "%s.cu", exercise);
    }
    return *label->person.name;
}

// "student-001_util.h" is util.h of the student with the longest name that fits.
static void assign_header(struct assignment *assignment, const struct child *child, size_t student_count)
{
    struct label label = {.section = assignment->section};
    size_t longest = 0;
    for (size_t i = 0; i < student_count; i++) {
        const char *name = assignment->download->students[i]->person.name;
        size_t size = strlen(name);
        if (size > longest && starts_with(child->name, name) && child->name[size] &&
            strchr("_-.", child->name[size])) {
            longest = size;
            label.person.name = name;
            label.name =
                arena_strdup(assignment->arena, child->name + (child->name[size] == '.' ? 0 : size + 1));
        }
    }
    if (longest)
        give(assignment, child, &label);
}

static void assign_by_hand(struct assignment *assignment, const struct level *level, const char *exercise)
{
    struct arena *arena = assignment->arena;
    for (const struct child *child = level->children; child < level->children + level->count; child++) {
        struct label label = {
            .person.name = arena_strdup(arena, child->name), .section = assignment->section, .name = ""};
        if (!child->is_folder && !(child->has_work && read_file_label(assignment, child->name, &label)))
            continue;
        if (exercise)
            label.name = *label.name ? path_join(arena, exercise, label.name) : exercise;
        give(assignment, child, &label);
    }
    size_t student_count = assignment->download->student_count;
    for (const struct child *child = level->children; child < level->children + level->count; child++)
        if (!child->is_folder && !child->has_work && naming_is_code(child->name))
            assign_header(assignment, child, student_count);
}

// The instructor's own answer or notebook, or the archive that a folder beside it was unpacked from.
static bool is_bystander(const struct download *download, const struct level *level, const struct child *file)
{
    size_t ending = naming_archive_suffix(file->name), length = strlen(file->name) - ending;
    for (const struct child *child = level->children; ending && child < level->children + level->count;
         child++)
        if (child->is_folder && strlen(child->name) == length &&
            strncmp(child->name, file->name, length) == 0)
            return true;
    return exercise_named(download, file->name) || notebook_is_named(file->name);
}

// Whether the folders are named as a course's sections are, and not for one student's parts of an answer.
static bool has_sections(const struct assignment *assignment, const struct level *level)
{
    bool has_class = false;
    for (const struct child *child = level->children; child < level->children + level->count; child++) {
        if (!child->has_work || (!child->is_folder && is_bystander(assignment->download, level, child)))
            continue;
        if (!child->is_folder || !naming_is_section(child->name))
            return false;
        has_class |= holds_class(assignment->download, assignment->scratch, child, 0);
    }
    return has_class;
}

// Whether the level's folders hold students, rather than being theirs.
static bool is_wrapping(const struct assignment *assignment, const struct level *level)
{
    const struct download *download = assignment->download;
    for (const struct child *child = level->children; child < level->children + level->count; child++) {
        if (!child->has_work || (!child->is_folder && is_bystander(download, level, child)))
            continue;
        if (!child->is_folder)
            return false;
        struct level under = level_under(assignment->scratch, child);
        bool alone = level->folders == 1 || sounds_like_wrapper(download, child->name);
        bool may_wrap = (level->folders_with_work == 1 && alone) || exercise_named(download, child->name);
        if (!platform_of(&under) && !(may_wrap && holds_class(download, assignment->scratch, child, 0)))
            return false;
    }
    return level->folders_with_work > 0;
}

static void assign_level(struct assignment *assignment, const struct level *level, const char *exercise,
                         int depth)
{
    const struct platform *platform = platform_of(level);
    bool by_section = !platform && has_sections(assignment, level);
    if (platform && (!assignment->platform || assignment->platform == platform)) {
        assign_platform(assignment, level, platform);
    } else if (depth < DEEPEST_WRAPPER && (by_section || is_wrapping(assignment, level))) {
        const char *outer_section = assignment->section;
        for (const struct child *child = level->children; child < level->children + level->count; child++) {
            if (!child->has_work || !child->is_folder)
                continue;
            struct level under = level_under(assignment->scratch, child);
            const char *named = exercise_named(assignment->download, child->name);
            if (by_section)
                assignment->section = arena_strdup(assignment->arena, child->name);
            assign_level(assignment, &under, named ? named : exercise, depth + 1);
        }
        assignment->section = outer_section;
    } else if (!platform) {
        assign_by_hand(assignment, level, exercise);
    }
}

const struct platform *layout_assign(struct arena *arena, struct download *download)
{
    struct assignment assignment = {.arena = arena, .scratch = arena_new(), .download = download};
    file_list_sort(download->files);
    struct level top = level_of(assignment.scratch, download->files, 0);
    assign_level(&assignment, &top, NULL, 0);
    arena_free(assignment.scratch);
    for (size_t i = 0; i < download->files.count; i++) {
        struct download_file *file = download->files.items[i];
        if (file->state == FILE_READY && !file->owner && !file->reason)
            download_file_mark(file, FILE_IGNORED, IGNORED_AS_NOBODYS);
    }
    return assignment.platform;
}
