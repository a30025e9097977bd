#include "rubric/files.h"

#include "base/file.h"
#include "base/text.h"
#include "cxx/file_kind.h"
#include "cxx/gather.h"

const struct keys content_keys = KEYS("content", "text", "file");

enum {
    MOST_FOLDER_DEPTH = 8
};

static void add_folder(struct reader *reader, const char *folder, const char *name)
{
    const char *real = path_real(reader->arena, path_join(reader->arena, folder, name));
    if (real && folder_exists(real) && !strings_contain(reader->origin->folders, real))
        strings_add(reader->arena, &reader->origin->folders, real);
}

void files_choose_folders(struct reader *reader, const char *course)
{
    const char *const homes[] = {path_folder(reader->arena, reader->rubric->path),
                                 course ? path_join(reader->arena, course, "rubrics") : NULL};
    const char *const near[] = {".", "harness", reader->rubric->name, "..", "../harness", "rubrics/harness"};
    for (size_t i = 0; i < COUNT_OF(homes) && homes[i]; i++)
        for (size_t k = 0; k < COUNT_OF(near); k++)
            add_folder(reader, homes[i], near[k]);
}

// A harness is often named after the exercise, as is the answer, which may lie beside the rubric.
static const char *locate(struct reader *reader, const char *name)
{
    for (size_t i = 0; i < reader->origin->folders.count; i++) {
        const char *path = path_join(reader->arena, reader->origin->folders.items[i], name);
        const char *real = path_real(reader->arena, path), *answer = reader->origin->answer;
        if (real && !(answer && strcmp(real, answer) == 0))
            return path;
    }
    return NULL;
}

// Each stands after the rubric's folder, with the exercise's name for each %s.
static const char *const places_in_course[] = {"../solutions/%s.cu", "../solutions/%s/%s.cu",
                                               "../solutions/%s.ipynb", NULL};
static const char *const places_nearby[] = {
    "solutions/%s.cu", "solutions/%s/%s.cu", "%s.solution.cu",    "%s_solution.cu",
    "solution/%s.cu",  "solution.cu",        "%s.solution.ipynb", NULL};

static const char *solution_in(struct reader *reader, const char *folder, const char *name,
                               const char *const *places)
{
    struct arena *arena = reader->arena;
    for (; *places; places++) {
        const char *path = path_join(arena, folder, arena_printf(arena, *places, name, name));
        // A solution's folder may name its first file as students do.
        if (!file_exists(path) && strstr(*places, "%s/"))
            path = path_join(arena, path_folder(arena, path), reader->rubric->main_file);
        if (file_exists(path))
            return path_real(arena, path);
    }
    return NULL;
}

static const char *search_solution(struct reader *reader, const char *course, const char *answer)
{
    struct arena *arena = reader->arena;
    const char *folder = path_folder(arena, reader->rubric->path);
    const char *const names[] = {reader->rubric->name, path_stem(arena, reader->rubric->main_file),
                                 answer ? path_stem(arena, answer) : NULL};
    const char *path = NULL;
    for (size_t i = 0; !path && i < COUNT_OF(names) && names[i]; i++)
        if (!(path = solution_in(reader, folder, names[i], places_in_course)))
            path = solution_in(reader, folder, names[i], places_nearby);
    // A handout's frozen results come before another course's solution.
    for (size_t i = 0; !path && course && !reader->rubric->frozen.size && i < COUNT_OF(names) && names[i];
         i++)
        path = solution_in(reader, path_join(arena, course, "rubrics"), names[i], places_in_course);
    return path;
}

static void refuse_missing(struct reader *reader, const struct node *node, const char *name)
{
    struct arena *arena = reader->arena;
    struct strings neighbours = {0};
    for (size_t i = 0; i < reader->origin->folders.count; i++) {
        struct strings names = {0};
        const char *folder = path_folder(arena, path_join(arena, reader->origin->folders.items[i], name));
        if (strlen(name) < 200 && folder_list(arena, folder, &names, NULL))
            strings_extend(arena, &neighbours, names);
    }
    const char *nearest = text_nearest(path_name(name), neighbours.items, neighbours.count);
    if (nearest)
        reader_refuse(reader, node, "there is no file \"%s\"; did you mean \"%s\"?", name, nearest);
    else
        reader_refuse(reader, node, "there is no file \"%s\"; it was looked for in %s", name,
                      strings_join(arena, reader->origin->folders, ", "));
}

void files_find_solution(struct reader *reader, const char *course, const char *answer)
{
    struct arena *arena = reader->arena;
    struct rubric *rubric = reader->rubric;
    const char *folder = path_folder(arena, rubric->path);
    reader->origin->solution_places = arena_printf(
        arena, "../solutions/%s.cu or %s.solution.cu, from the rubric's folder", rubric->name, rubric->name);
    struct error error;
    const char *frozen = path_join(arena, folder, arena_printf(arena, "%s.frozen", rubric->name));
    if (file_exists(frozen) && !file_read(arena, frozen, FILES_SIZE_LIMIT, &rubric->frozen, &error))
        reader_refuse(reader, reader->origin->document, "%s", error.message);
    reader->arena_allowance += rubric->frozen.size;

    const struct node *node = node_get(reader->origin->document, "solution");
    const char *name = read_text(reader, node);
    rubric->solution_path = name ? locate(reader, name) : search_solution(reader, course, answer);
    if (name && !rubric->solution_path)
        refuse_missing(reader, node, name);
    // Only now, since the solution itself may be graded.
    reader->origin->answer = answer ? path_real(arena, answer) : NULL;
    if (rubric->solution_path && folder_exists(rubric->solution_path))
        rubric->solution_path = path_join(arena, rubric->solution_path, rubric->main_file);
}

void files_read_solution(struct reader *reader)
{
    struct rubric *rubric = reader->rubric;
    const struct node *node = node_get(reader->origin->document, "solution");
    struct error error;
    if (rubric->solution_path &&
        !submission_from_path_with(reader->arena, rubric->solution_path,
                                   &(struct path_rules){.submit = &rubric->submit_rules}, &rubric->solution,
                                   &error))
        reader_refuse(reader, node ? node : reader->origin->document, "cannot read the solution: %s",
                      error.message);
}

static bool list_members(struct arena *arena, const char *top, const char *below, size_t depth,
                         size_t *entries, struct strings *members, struct error *error)
{
    struct strings names = {0};
    if (!folder_list(arena, path_join(arena, top, below), &names, error))
        return false;
    *entries += names.count;
    if (depth > MOST_FOLDER_DEPTH || *entries > FILES_MOST_IN_FOLDER)
        return error_usage(error, "%s is past the limit of %d files or %d levels", top, FILES_MOST_IN_FOLDER,
                           MOST_FOLDER_DEPTH);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = depth ? path_join(arena, below, names.items[i]) : names.items[i];
        if (names.items[i][0] == '.')
            continue;
        if (!folder_exists(path_join(arena, top, name)))
            strings_add(arena, members, name);
        else if (!list_members(arena, top, name, depth + 1, entries, members, error))
            return false;
    }
    return true;
}

static const struct known_file *load(struct reader *reader, const struct node *node, const char *name,
                                     const char *path)
{
    struct known_file *file = ARENA_NEW(reader->arena, struct known_file);
    *file = (struct known_file){name, path, folder_exists(path), .next = reader->origin->files};
    struct error error;
    size_t entries = 0, before = arena_size(reader->arena);
    size_t room = reader->file_bytes < FILES_SIZE_LIMIT ? FILES_SIZE_LIMIT - reader->file_bytes : 0;
    bool loaded = file->is_folder
                      ? list_members(reader->arena, path, ".", 0, &entries, &file->members, &error)
                      : file_read(reader->arena, path, room, &file->content, &error);
    reader->arena_allowance += arena_size(reader->arena) - before;
    reader->file_bytes += file->content.size;
    if (!loaded) {
        reader_refuse(reader, node, "%s", error.message);
        return NULL;
    }
    reader->origin->files = file;
    return file;
}

static void put(struct arena *arena, struct source_file **files, size_t *count, struct source_file file)
{
    size_t at = 0;
    while (at < *count && strcmp((*files)[at].name, file.name) != 0)
        at++;
    if (at == *count)
        (void)ARENA_PUSH(arena, *files, *count);
    (*files)[at] = file;
}

static void note_visible(struct reader *reader, const struct known_file *file)
{
    struct arena *arena = reader->arena;
    const char *home = reader->origin->folders.count ? reader->origin->folders.items[0] : "/";
    const char *above = path_folder(arena, home);
    const char *name = file->name;
    if (path_is_under(file->path, home) && strlen(home) > 1)
        name = file->path + strlen(home) + 1;
    else if (path_is_under(file->path, above) && strlen(above) > 1)
        name = path_join(arena, "..", file->path + strlen(above) + 1);
    put(arena, &reader->rubric->visible_files, &reader->rubric->visible_file_count,
        (struct source_file){name, file->content});
}

static const struct known_file *recall(const struct reader *reader, const char *name)
{
    const struct known_file *file = reader->origin->files;
    while (file && strcmp(file->name, name) != 0)
        file = file->next;
    return file;
}

// `path` is NULL to look for it.
static const struct known_file *fetch(struct reader *reader, const struct node *node, const char *name,
                                      const char *path)
{
    if (!reader_spend(reader, node, 10000))
        return NULL;
    const struct known_file *file = recall(reader, name);
    if (!file && !path && !(path = locate(reader, name)))
        refuse_missing(reader, node, name);
    else if (!file)
        file = load(reader, node, name, path);
    if (file && !file->is_folder && !reader->hidden)
        note_visible(reader, file);
    return file;
}

const struct known_file *read_file(struct reader *reader, const struct node *node)
{
    const char *name = read_name(reader, node);
    const struct known_file *file = name ? fetch(reader, node, name, NULL) : NULL;
    if (file && file->is_folder)
        reader_refuse(reader, node, "\"%s\" is a folder; name a file", name);
    return file && !file->is_folder ? file : NULL;
}

struct bytes read_content(struct reader *reader, const struct node *node)
{
    if (node && node->kind == NODE_MAP && !node->text) {
        read_map(reader, node, &content_keys);
        if (node->count != 1)
            reader_refuse(reader, node, "give either `text` or `file`");
        const struct known_file *file = read_file(reader, node_get(node, "file"));
        return file ? file->content : read_content(reader, node_get(node, "text"));
    }
    if (!node || node->kind != NODE_LIST)
        return read_template(reader, node, TEMPLATE_DATA);
    struct buffer lines = {0};
    for (size_t i = 0; i < node->count; i++) {
        struct bytes line =
            node->items[i]->empty ? bytes_of("") : read_template(reader, node->items[i], TEMPLATE_DATA);
        buffer_add(&lines, line.data, line.size);
        buffer_add_char(&lines, '\n');
    }
    struct bytes text = arena_bytes(reader->arena, lines.data, lines.size);
    buffer_free(&lines);
    return text;
}

struct bytes read_input(struct reader *reader, const struct node *node)
{
    struct bytes text = read_content(reader, node);
    if (!node || node->kind != NODE_TEXT || text.size == 0 || strpbrk(text.data, " \n") ||
        !strpbrk(text.data, "./"))
        return text;
    const char *path = recall(reader, text.data) ? text.data : locate(reader, text.data);
    const struct known_file *file = path && !folder_exists(path) ? read_file(reader, node) : NULL;
    return file ? file->content : text;
}

// A program may look for data/in.txt under that name or as in.txt, so it gets both; but a source file would
// then be compiled twice.
static void put_both(struct reader *reader, struct source_file **files, size_t *count,
                     const struct known_file *file, const char *short_name)
{
    const char *whole = path_inside(reader->arena, file->name);
    put(reader->arena, files, count, (struct source_file){short_name, file->content});
    if (whole && !file_is_unit(whole))
        put(reader->arena, files, count, (struct source_file){whole, file->content});
}

// `target` is NULL to keep its own name.
static void add_named(struct reader *reader, const struct node *node, const char *target,
                      struct source_file **files, size_t *count)
{
    struct arena *arena = reader->arena;
    const char *name = read_name(reader, node);
    const struct known_file *file = name ? fetch(reader, node, name, NULL) : NULL;
    if (file && !file->is_folder && target)
        put(arena, files, count, (struct source_file){target, file->content});
    else if (file && !file->is_folder)
        put_both(reader, files, count, file, path_name(name));
    for (size_t i = 0; file && i < file->members.count; i++) {
        const char *below = file->members.items[i];
        const struct known_file *member =
            fetch(reader, node, path_join(arena, name, below), path_join(arena, file->path, below));
        if (member && target)
            put(arena, files, count, (struct source_file){path_join(arena, target, below), member->content});
        else if (member)
            put_both(reader, files, count, member, below);
    }
}

// In `name: VALUE`, the value is a file's name if there is such a file or it looks like one, and else
// content.
static bool names_a_file(struct reader *reader, const struct node *node)
{
    const char *text = node->text ? read_template(reader, node, TEMPLATE_DATA).data : NULL;
    if (!text || !*text || strchr(text, '\n'))
        return false;
    const char *dot = strrchr(text, '.');
    bool looks_so = !strchr(text, ' ') &&
                    (strchr(text, '/') ||
                     (dot && value_of_text(text).kind == VALUE_TEXT && dot[1] >= 'a' && dot[1] <= 'z'));
    return looks_so || recall(reader, text) || locate(reader, text);
}

static void add_entry(struct reader *reader, const struct node *item, struct source_file **files,
                      size_t *count)
{
    if (item->kind != NODE_MAP || (item->text && item->compact)) {
        add_named(reader, item, NULL, files, count);
        return;
    }
    for (size_t k = 0; k < item->count; k++) {
        const char *name = read_name(reader, item->keys[k]);
        const char *target = name ? path_inside(reader->arena, name) : NULL;
        if (name && (!target || !*target || strcmp(target, ".") == 0))
            reader_refuse(reader, item->keys[k], "this must be a name inside the program's own folder");
        else if (target && names_a_file(reader, item->items[k]))
            add_named(reader, item->items[k], target, files, count);
        else if (target)
            put(reader->arena, files, count,
                (struct source_file){target, read_content(reader, item->items[k])});
    }
}

void read_files(struct reader *reader, const struct node *node, struct source_file **files, size_t *count)
{
    for (size_t i = 0; i < node_item_count(node); i++)
        add_entry(reader, node_item(node, i), files, count);
}

// The assignment's files lie in a folder named after the rubric, or else wherever the rubric's other files
// may. They keep their paths. A folder that is the assignment's own, or lies outside it, is its top.
static void add_project_entry(struct reader *reader, const struct node *node, struct source_file **files,
                              size_t *count)
{
    struct arena *arena = reader->arena;
    const char *name = read_name(reader, node);
    if (!name)
        return;
    const char *own_folder = path_join(arena, path_folder(arena, reader->rubric->path), reader->rubric->name);
    const char *path = path_real(arena, path_join(arena, own_folder, name)),
               *target = path_inside(arena, name);
    if (!path && target && !*target) {
        reader_refuse(reader, node, "this stands for the folder %s, which does not exist", own_folder);
        return;
    }
    name = path ? path_join(arena, reader->rubric->name, name) : name;
    const struct known_file *file = fetch(reader, node, name, path);
    if (file && !file->is_folder)
        put(arena, files, count, (struct source_file){target ? target : path_name(name), file->content});
    bool is_top = !target || (!path && strcmp(target, reader->rubric->name) == 0);
    for (size_t i = 0; file && i < file->members.count; i++) {
        const char *below = file->members.items[i];
        const struct known_file *member =
            fetch(reader, node, path_join(arena, name, below), path_join(arena, file->path, below));
        if (member)
            put(arena, files, count,
                (struct source_file){is_top ? below : path_join(arena, target, below), member->content});
    }
}

void files_read_provided(struct reader *reader, const struct node *node)
{
    struct rubric *rubric = reader->rubric;
    struct source_file *files = NULL;
    size_t count = 0;
    for (size_t i = 0; i < node_item_count(node); i++) {
        const struct node *item = node_item(node, i);
        if (rubric->project.command && (item->kind != NODE_MAP || (item->text && item->compact)))
            add_project_entry(reader, item, &files, &count);
        else
            add_entry(reader, item, &files, &count);
    }
    // A project's folder holds the starter too.
    for (size_t i = 0; i < count; i++)
        if (!strings_contain(rubric->project.submitted, files[i].name))
            *ARENA_PUSH(reader->arena, rubric->provided, rubric->provided_count) = files[i];
}
