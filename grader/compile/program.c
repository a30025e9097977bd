#include "compile/program.h"

#include "base/file.h"
#include "compile/sources.h"

static const char *line_of(struct arena *arena, struct bytes source, uint32_t number)
{
    for (struct bytes line; number && bytes_next_line(&source, &line);)
        if (--number == 0)
            return arena_strndup(arena, line.data, line.size);
    return NULL;
}

static const struct source_file *find_by_path(struct arena *arena, const struct program *program,
                                              const char *path)
{
    for (size_t i = 0; path && i < program->source_count; i++) {
        const struct source_file *source = &program->sources[i];
        if (strcmp(path, source_path(source->name)) == 0 ||
            strcmp(path, sources_safe_name(arena, source->name)) == 0)
            return source;
    }
    return NULL;
}

// A project's compilers may start in any of its folders. NULL unless exactly one file's path ends so.
static const struct source_file *find_by_ending(struct arena *arena, const struct program *program,
                                                const char *path)
{
    while (starts_with(path, "../") || starts_with(path, "./"))
        path = strchr(path, '/') + 1;
    const char *ending = arena_printf(arena, "/%s", path);
    const struct source_file *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < program->source_count; i++)
        if (ends_with(arena_printf(arena, "/%s", source_path(program->sources[i].name)), ending)) {
            found = &program->sources[i];
            count++;
        }
    return count == 1 ? found : NULL;
}

bool program_locate(struct arena *arena, const struct program *program, struct place *place)
{
    if (!place->file)
        return false;
    struct arena *scratch = arena_new();
    const char *inside = strstr(place->file, "/" SOURCES_FOLDER "/");
    const char *path = inside ? inside + strlen("/" SOURCES_FOLDER "/") : place->file;
    const struct source_file *source = find_by_path(scratch, program, path_inside(scratch, path));
    if (!source && *place->file != '/')
        source = find_by_ending(scratch, program, path);
    arena_free(scratch);
    if (source)
        *place = (struct place){source->name, place->line, line_of(arena, source->content, place->line)};
    return source != NULL;
}
