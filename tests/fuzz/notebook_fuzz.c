// A notebook, from its bytes to the names that its files get in a compile.

#include "base/file.h"
#include "cxx/gather.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct strings list_nothing(void *context, struct arena *arena, const char *folder)
{
    (void)context, (void)arena, (void)folder;
    return (struct strings){0};
}

static bool read_notebook(void *context, struct arena *arena, const char *name, size_t limit,
                          struct bytes *content)
{
    (void)arena, (void)limit;
    *content = *(const struct bytes *)context;
    return strcmp(name, "top/lab.ipynb") == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct bytes saved = arena_bytes(arena, data, size);
    struct submit_rules rules = {.main_file = "src/lab.cu",
                                 .patterns = {(const char *[]){"src/lab.cu", "*.h", "src/"}, 3},
                                 .include_folders = {(const char *[]){"include"}, 1},
                                 .is_project = size % 2};
    struct submission submission;
    submission_gather_for(arena, (struct file_tree){&saved, list_nothing, read_notebook}, "top/lab.ipynb",
                          &rules, &submission);
    for (size_t i = 0; i < submission.file_count; i++)
        if (!path_inside(arena, source_path(submission.files[i].name)))
            abort();
    arena_free(arena);
    return 0;
}
