#include "rubric/rubric.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "rubric/build.h"
#include "rubric/files.h"

#include <math.h>

const struct keys rubric_keys =
    KEYS("rubric", "version", "title", "description", "order", "hints", "submit", "build", "device", "limits",
         "run", "solution", "seed", "checks", "topic");

// Expressions are tried at this seed when a rubric is loaded.
enum {
    SAMPLE_SEED = 1234567
};

static void read_heading(struct reader *reader, const struct node *root)
{
    struct rubric *rubric = reader->rubric;
    const char *version = read_text(reader, node_get(root, "version"));
    if (version && strcmp(version, "1") != 0 && strcmp(version, "1.0") != 0)
        reader_refuse(reader, node_get(root, "version"),
                      "this warpgrade reads only version 1; a later rubric needs a later warpgrade");
    const char *title = read_text(reader, node_get(root, "title"));
    rubric->title = title ? title : rubric->name;
    read_text(reader, node_get(root, "description"));
    rubric->topic = read_text(reader, node_get(root, "topic"));
    rubric->order = read_real(reader, node_get(root, "order"), INFINITY);
    rubric->hints = read_texts(reader, node_get(root, "hints"));
    const char *device =
        read_choice(reader, node_get(root, "device"), (const char *const[]){"auto", "cpu", "gpu", NULL});
    rubric->device = word_is(device, "cpu") ? DEVICE_CPU : word_is(device, "gpu") ? DEVICE_GPU : DEVICE_AUTO;
    rubric->pins_seed = node_get(root, "seed") != NULL;
    rubric->seed = rubric->pins_seed ? (uint32_t)read_integer(reader, node_get(root, "seed"), 0, UINT32_MAX)
                                     : SAMPLE_SEED;
    read_submit(reader, node_get(root, "submit"));
}

static const char *hash_rubric(struct arena *arena, const struct rubric *rubric)
{
    struct hash hash;
    hash_start(&hash);
    hash_bytes(&hash, rubric->origin->text);
    for (const struct known_file *file = rubric->origin->files; file; file = file->next) {
        hash_string(&hash, file->name);
        hash_bytes(&hash, file->content);
    }
    hash_string(&hash, rubric->solution_path ? submission_hash(arena, &rubric->solution) : NULL);
    hash_bytes(&hash, rubric->frozen);
    return hash_finish(&hash, arena);
}

static struct reader reader_for(struct arena *arena, struct rubric *rubric, struct rubric_origin *origin)
{
    rubric->origin = origin;
    // What the arena holds already does not count towards this rubric's limit.
    return (struct reader){arena, {.arena = arena}, rubric, origin, .arena_allowance = arena_size(arena)};
}

static struct rubric *finish(struct reader *reader, const char **mistakes)
{
    if (reader->mistakes.count == 0)
        return reader->rubric;
    *mistakes = mistakes_describe(&reader->mistakes, reader->rubric->path, reader->origin->text);
    return NULL;
}

struct rubric *rubric_parse(struct arena *arena, struct bytes text, const char *path, const char *course,
                            const char *answer, const char **mistakes)
{
    struct rubric *rubric = ARENA_NEW(arena, struct rubric);
    struct rubric_origin *origin = ARENA_NEW(arena, struct rubric_origin);
    struct reader reader = reader_for(arena, rubric, origin);
    rubric->path = arena_strdup(arena, path);
    rubric->name = path_stem(arena, path);
    origin->text = text_decode(arena, text);
    origin->document = document_parse(arena, origin->text, &reader.mistakes);
    if (!read_map(&reader, origin->document, &rubric_keys))
        return finish(&reader, mistakes);

    read_heading(&reader, origin->document);
    files_choose_folders(&reader, course);
    files_find_solution(&reader, course, answer);
    read_build(&reader, node_get(origin->document, "build"));
    read_checks(&reader, rubric->seed);
    rubric->hash = hash_rubric(arena, rubric);
    return finish(&reader, mistakes);
}

const struct rubric *rubric_at_seed(struct arena *arena, const struct rubric *rubric, uint32_t seed,
                                    const char **mistakes)
{
    if (!rubric->origin->uses_seed || rubric->seed == seed)
        return rubric;
    struct rubric *copy = ARENA_NEW(arena, struct rubric);
    struct rubric_origin *origin = ARENA_NEW(arena, struct rubric_origin);
    *copy = *rubric;
    *origin = *rubric->origin;
    copy->seed = seed;
    copy->visible_files = NULL;
    copy->visible_file_count = 0;
    struct reader reader = reader_for(arena, copy, origin);
    read_checks(&reader, seed);
    return finish(&reader, mistakes);
}

static struct rubric *refuse(struct arena *arena, const char *message, const char **mistakes)
{
    *mistakes = arena_printf(arena, "%s\n", text_printable(arena, bytes_of(message)));
    return NULL;
}

struct rubric *rubric_load(struct arena *arena, const char *path, const char *course, const char *answer,
                           const char **mistakes)
{
    struct bytes text;
    struct error error;
    if (!file_read(arena, path, DOCUMENT_SIZE_LIMIT, &text, &error))
        return refuse(arena, arena_printf(arena, "cannot load the rubric: %s", error.message), mistakes);
    return rubric_parse(arena, text, path, course, answer, mistakes);
}

static const char *const extensions[] = {".yaml", ".yml"};

// NULL if the course has none of that name.
static const char *path_of(struct arena *arena, const char *course, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(extensions) && !strchr(name, '/'); i++) {
        const char *path = arena_printf(arena, "%s/rubrics/%s%s", course, name, extensions[i]);
        if (file_exists(path))
            return path;
    }
    return NULL;
}

double rubric_order(struct arena *arena, const char *course, const char *name)
{
    struct reader reader =
        reader_for(arena, ARENA_NEW(arena, struct rubric), ARENA_NEW(arena, struct rubric_origin));
    const char *path = path_of(arena, course, name);
    struct bytes text;
    if (!path || !file_read(arena, path, DOCUMENT_SIZE_LIMIT, &text, NULL))
        return INFINITY;
    const struct node *root = document_parse(arena, text_decode(arena, text), &reader.mistakes);
    return read_map(&reader, root, &rubric_keys) ? read_real(&reader, node_get(root, "order"), INFINITY)
                                                 : INFINITY;
}

struct rubric *rubric_load_named(struct arena *arena, const char *course, const char *name,
                                 const char **mistakes)
{
    const char *path = path_of(arena, course, name);
    if (path)
        return rubric_load(arena, path, course, NULL, mistakes);
    struct strings names = rubric_names(arena, course);
    const char *nearest = text_nearest(name, names.items, names.count);
    const char *advice = nearest       ? arena_printf(arena, "did you mean \"%s\"?", nearest)
                         : names.count ? "`warpgrade list` shows its exercises"
                                       : "it has no rubrics/NAME.yaml at all";
    return refuse(arena,
                  arena_printf(arena, "the course in %s has no exercise \"%s\"; %s", course, name, advice),
                  mistakes);
}

struct strings rubric_names(struct arena *arena, const char *course)
{
    struct strings files = {0}, names = {0};
    folder_list(arena, path_join(arena, course, "rubrics"), &files, NULL);
    for (size_t i = 0; i < files.count; i++)
        for (size_t k = 0; k < COUNT_OF(extensions); k++)
            if (files.items[i][0] != '.' && ends_with(files.items[i], extensions[k]) &&
                !strings_contain(names, path_stem(arena, files.items[i])))
                strings_add(arena, &names, path_stem(arena, files.items[i]));
    strings_sort(&names);
    return names;
}

const char *rubric_name_for_file(struct strings names, const char *file_name)
{
    const char *best = NULL;
    int best_match = 0;
    for (size_t i = 0; i < names.count; i++) {
        int match = submission_name_match(file_name, names.items[i]);
        if (match > best_match || (best && match == best_match && strlen(names.items[i]) > strlen(best))) {
            best = names.items[i];
            best_match = match;
        }
    }
    return best;
}
