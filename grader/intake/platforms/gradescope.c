// Folders named submission_NUMBER, beside a YAML file that gives each one's submitters and time:
//
//   submission_12:
//     :submitters:
//     - {":name": ..., ":sid": ..., ":email": ...}
//     :created_at: 2026-01-31 23:59:59.5 -08:00
//
// The file also holds every past result and can be large, so it is read as a stream of events.

#include "base/file.h"
#include "intake/layout.h"

#include <stdlib.h>
#include <yaml.h>

enum {
    DEEPEST = 200
};

struct metadata {
    struct arena *arena;
    yaml_parser_t parser;
    yaml_event_t event;
    bool failed;
    struct strings anchors, anchored; // scalars that aliases may repeat
    struct download *download;
    struct student **folders; // sorted by name
    size_t folder_count;
    bool *named;
};

static bool read_label(struct arena *arena, const char *name, bool is_folder, struct label *label)
{
    const char *number = starts_with(name, "submission_") ? name + strlen("submission_") : "";
    size_t digits = strspn(number, "0123456789");
    if (digits == 0 || (number[digits] && (is_folder || number[digits] != '.')))
        return false;
    label->person.name = arena_strndup(arena, name, (size_t)(number + digits - name));
    label->name = is_folder ? "" : arena_strdup(arena, name);
    return true;
}

// Moves to the next event. False if that ends a mapping or a list, or there is none.
static bool advance(struct metadata *metadata)
{
    yaml_event_delete(&metadata->event);
    metadata->failed = metadata->failed || !yaml_parser_parse(&metadata->parser, &metadata->event);
    yaml_event_type_t type = metadata->event.type;
    if (type == YAML_SCALAR_EVENT && metadata->event.data.scalar.anchor) {
        struct arena *arena = metadata->arena;
        strings_add(arena, &metadata->anchors,
                    arena_strdup(arena, (char *)metadata->event.data.scalar.anchor));
        strings_add(arena, &metadata->anchored,
                    arena_strdup(arena, (char *)metadata->event.data.scalar.value));
    }
    return type != YAML_NO_EVENT && type != YAML_MAPPING_END_EVENT && type != YAML_SEQUENCE_END_EVENT &&
           type != YAML_STREAM_END_EVENT;
}

// Passes over the node that begins at the current event.
static void skip(struct metadata *metadata, int depth)
{
    yaml_event_type_t type = metadata->event.type;
    metadata->failed |= depth > DEEPEST;
    if (type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT)
        while (advance(metadata))
            skip(metadata, depth + 1);
}

// Passes over the current node, and gives its text if it has any.
static const char *take_text(struct metadata *metadata)
{
    const yaml_event_t *event = &metadata->event;
    if (event->type == YAML_SCALAR_EVENT) {
        const char *text = (const char *)event->data.scalar.value;
        bool is_null = event->data.scalar.plain_implicit && (!strcmp(text, "~") || !strcmp(text, "null"));
        return is_null ? "" : arena_strdup(metadata->arena, text);
    }
    for (size_t i = metadata->anchors.count; event->type == YAML_ALIAS_EVENT && i-- > 0;)
        if (strcmp(metadata->anchors.items[i], (const char *)event->data.alias.anchor) == 0)
            return metadata->anchored.items[i];
    skip(metadata, 0);
    return "";
}

// In a mapping: the next key, less a Ruby symbol's colon, with its value as the current event. Else NULL.
static const char *next_key(struct metadata *metadata)
{
    if (!advance(metadata))
        return NULL;
    const char *key = take_text(metadata);
    return advance(metadata) ? key + (*key == ':') : NULL;
}

// Passes over the current node unless it is of this type.
static bool enter(struct metadata *metadata, yaml_event_type_t type)
{
    if (metadata->event.type == type)
        return true;
    skip(metadata, 0);
    return false;
}

static void read_submitter(struct metadata *metadata, const struct student *folder)
{
    struct arena *arena = metadata->arena;
    struct student *student = ARENA_NEW(arena, struct student);
    const char *name = "", *email = "", *number = "";
    for (const char *key; (key = next_key(metadata));) {
        const char *text = take_text(metadata);
        name = strcmp(key, "name") == 0 ? text : name;
        email = strcmp(key, "email") == 0 ? text : email;
        number = strcmp(key, "sid") == 0 ? text : number;
    }
    student->person.id = *number ? number : *email ? email : NULL;
    student->person.name = *name ? name : student->person.id ? student->person.id : folder->person.name;
    if (*email)
        strings_add(arena, &student->person.accounts, email);
    if (*number)
        strings_add(arena, &student->person.accounts, number);
    for (size_t i = 0; i < folder->files.count; i++)
        file_list_add(arena, &student->files, folder->files.items[i]);
    *ARENA_PUSH(arena, metadata->download->students, metadata->download->student_count) = student;
}

static void read_submission(struct metadata *metadata, const struct student *folder, bool *named)
{
    for (const char *key; (key = next_key(metadata));) {
        struct moment at;
        if (strcmp(key, "submitters") != 0) {
            const char *text = take_text(metadata);
            bool is_time = strcmp(key, "created_at") == 0 && moment_parse(text, &at);
            for (size_t i = 0; is_time && i < folder->files.count; i++)
                *folder->files.items[i]->hand_in = (struct hand_in){.order = at.seconds, .at = at};
        } else if (enter(metadata, YAML_SEQUENCE_START_EVENT)) {
            while (advance(metadata)) {
                if (enter(metadata, YAML_MAPPING_START_EVENT)) {
                    read_submitter(metadata, folder);
                    *named = true;
                }
            }
        }
    }
}

static int compare_folder(const void *name, const void *folder)
{
    return strcmp(name, (*(struct student *const *)folder)->person.name);
}

static void read_submissions(struct metadata *metadata)
{
    while (advance(metadata) && metadata->event.type != YAML_MAPPING_START_EVENT)
        continue;
    for (const char *key; (key = next_key(metadata));) {
        const char *name = path_stem(metadata->arena, key);
        struct student **folder = bsearch(name, metadata->folders, metadata->folder_count,
                                          sizeof *metadata->folders, compare_folder);
        // A submission with no files has no folder in a zip.
        if (enter(metadata, YAML_MAPPING_START_EVENT))
            read_submission(metadata, folder ? *folder : &(struct student){.person.name = name},
                            folder ? &metadata->named[folder - metadata->folders] : &(bool){false});
    }
}

static bool read_file(struct metadata *metadata, const struct download_file *file, struct error *error)
{
    struct bytes text;
    if (file->state != FILE_READY || !download_read(metadata->arena, metadata->download, file, GIB, &text) ||
        text.size > GIB)
        return error_usage(error, "cannot read %s, which says whose the submissions are", file->path);
    if (!yaml_parser_initialize(&metadata->parser))
        error_out_of_memory();
    yaml_parser_set_input_string(&metadata->parser, (const unsigned char *)text.data, text.size);
    read_submissions(metadata);
    if (metadata->failed)
        error_usage(error, "%s:%zu: %s", file->path, metadata->parser.problem_mark.line + 1,
                    metadata->parser.problem ? metadata->parser.problem : "nested too deeply");
    yaml_event_delete(&metadata->event);
    yaml_parser_delete(&metadata->parser);
    return !metadata->failed;
}

static bool name_students(struct arena *arena, struct download *download, struct error *error)
{
    struct metadata metadata = {
        .arena = arena,
        .download = download,
        .folders = download->students,
        .folder_count = download->student_count,
        .named = ARENA_ARRAY(arena, bool, download->student_count),
    };
    download->students = NULL;
    download->student_count = 0;
    for (size_t i = 0; i < download->files.count; i++) {
        const struct download_file *file = download->files.items[i];
        if (!file->owner && file->state != FILE_IGNORED &&
            strcmp(path_name(file->path), GRADESCOPE_METADATA) == 0 && !read_file(&metadata, file, error))
            return false;
    }
    for (size_t i = 0; i < metadata.folder_count; i++)
        if (!metadata.named[i])
            *ARENA_PUSH(arena, download->students, download->student_count) = metadata.folders[i];
    return true;
}

const struct platform platform_gradescope = {"Gradescope", .index_file = GRADESCOPE_METADATA,
                                             .read_label = read_label, .name_students = name_students};
