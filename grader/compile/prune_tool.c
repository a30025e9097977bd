#include "base/file.h"
#include "compile/prune.h"

#include <stdlib.h>
#include <unistd.h>

// Its first line names the source: # 0 "src/lab.cu"
static bool prune_file(struct arena *arena, const char *path, bool for_host)
{
    struct bytes text, source;
    if (!file_read(arena, path, PRUNE_MOST_BYTES, &text, NULL) || !starts_with(text.data, "# "))
        return true;
    const char *quote = text.data + strcspn(text.data, "\"\n");
    const char *unit = *quote == '"' ? arena_strndup(arena, quote + 1, strcspn(quote + 1, "\"\n")) : "";
    if (!file_read(arena, unit, PRUNE_MOST_BYTES, &source, NULL))
        return true;
    struct bytes pruned = prune_headers(arena, text, unit, prune_first_own_line(source), for_host);
    return unlink(path) == 0 && file_create(path, pruned, 0644, NULL);
}

void prune_if_asked(int count, char **arguments)
{
    if (count == 4 && strcmp(arguments[1], PRUNE_ARGUMENT) == 0)
        exit(prune_file(arena_new(), arguments[2], strcmp(arguments[3], "host") == 0) ? EXIT_SUCCESS
                                                                                      : EXIT_FAILURE);
}
