#include "rubric/build.h"

#include "base/file.h"
#include "rubric/files.h"
#include "rubric/runs.h"

const struct keys build_keys = KEYS("build", "provided", "flags", "libs");

void read_submit(struct reader *reader, const struct node *node)
{
    struct rubric *rubric = reader->rubric;
    rubric->main_file = arena_printf(reader->arena, "%s.cu", rubric->name);
    rubric->submit = read_texts(reader, node);
    for (size_t i = 0; i < rubric->submit.count; i++)
        if (!path_inside(reader->arena, rubric->submit.items[i]))
            reader_refuse(reader, node, "\"%s\" is outside the student's folder", rubric->submit.items[i]);
    bool has_own_name = strings_contain(rubric->submit, rubric->main_file);
    for (size_t i = rubric->submit.count; !has_own_name && i-- > 0;)
        if (ends_with(rubric->submit.items[i], ".cu") && !strpbrk(rubric->submit.items[i], "*?["))
            rubric->main_file = rubric->submit.items[i];
}

void read_build(struct reader *reader, const struct node *node)
{
    struct rubric *rubric = reader->rubric;
    if (!read_map(reader, node, &build_keys))
        return;
    read_files(reader, node_get(node, "provided"), &rubric->provided, &rubric->provided_count);
    rubric->flags = read_words(reader, node_get(node, "flags"));
    rubric->libraries = read_words(reader, node_get(node, "libs"));
    for (size_t i = 0; i < rubric->libraries.count; i++)
        if (starts_with(rubric->libraries.items[i], "-l"))
            rubric->libraries.items[i] += 2;
}
