#include "model/submission.h"

#include "base/file.h"
#include "base/hash.h"

char *submission_hash(struct arena *arena, const struct submission *submission)
{
    if (submission->file_count == 1)
        return hash_of(arena, submission->files[0].content);
    struct hash hash;
    hash_start(&hash);
    for (size_t i = 0; i < submission->file_count; i++) {
        hash_string(&hash, submission->files[i].name);
        hash_bytes(&hash, submission->files[i].content);
    }
    return hash_finish(&hash, arena);
}

const char *submission_beside_first(struct arena *arena, const struct submission *submission,
                                    const char *name)
{
    const char *first = source_path(submission->files[0].name);
    return arena_printf(arena, "%.*s%s", (int)(path_name(first) - first), first, name);
}
