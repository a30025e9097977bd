#include "explain/arrays.h"

#include "cxx/file_kind.h"

struct declared_array *arrays_declared(struct arena *arena, const struct program *program, const char *kernel,
                                       const json_t *traced)
{
    struct submission sources = {0};
    for (size_t i = 0; i < program->source_count; i++)
        if (i == 0 || file_is_source(source_path(program->sources[i].name)))
            *ARENA_PUSH(arena, sources.files, sources.file_count) = program->sources[i];
    struct kernel_arrays parameters = kernel_arrays_find(arena, &sources, kernel);
    struct declared_array *arrays = ARENA_ARRAY(arena, struct declared_array, json_array_size(traced));
    for (size_t i = 0, unnamed = 0; i < json_array_size(traced); i++) {
        const char *name = json_get_text(arena, json_array_get(traced, i), "name");
        int64_t position = json_get_integer(json_array_get(traced, i), "parameter");
        for (size_t k = 0; k < parameters.pointer_count; k++)
            if (parameters.pointers[k].position == position)
                arrays[i] = parameters.pointers[k];
        if (!arrays[i].name && name)
            arrays[i] = declared_array_find(arena, &sources, kernel, name);
        if (!arrays[i].name)
            arrays[i].name = position >= 0 ? arena_printf(arena, "argument%d", (int)position)
                                           : arena_printf(arena, "array%zu", ++unnamed);
    }
    return arrays;
}
