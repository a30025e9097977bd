#include "compile/patterns.h"

#include "base/buffer.h"

#include <pcre2.h>

// The number of matches.
static int substitute(struct arena *arena, const char *pattern, struct bytes text, const char *replacement,
                      uint32_t options, struct bytes *result)
{
    int problem, count = PCRE2_ERROR_NOMEMORY;
    PCRE2_SIZE offset, size = text.size + strlen(replacement) + 1;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &problem, &offset, NULL);
    // The first try, if it lacks room, says how much is needed.
    for (int tries = 0; code && count == PCRE2_ERROR_NOMEMORY && tries < 2; tries++) {
        char *filled = arena_alloc(arena, size);
        count = pcre2_substitute(code, (PCRE2_SPTR)text.data, text.size, 0,
                                 options | PCRE2_SUBSTITUTE_UNSET_EMPTY | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH,
                                 NULL, NULL, (PCRE2_SPTR)replacement, PCRE2_ZERO_TERMINATED,
                                 (PCRE2_UCHAR *)filled, &size);
        *result = (struct bytes){filled, size};
    }
    pcre2_code_free(code);
    return count;
}

const char *patterns_substitute(struct arena *arena, const char *pattern, const char *text,
                                const char *replacement)
{
    struct bytes result;
    int count =
        substitute(arena, pattern, bytes_of(text), replacement, PCRE2_SUBSTITUTE_REPLACEMENT_ONLY, &result);
    return count > 0 ? result.data : NULL;
}

struct bytes patterns_replace_all(struct arena *arena, const char *pattern, struct bytes text,
                                  const char *replacement)
{
    struct bytes result;
    return substitute(arena, pattern, text, replacement, PCRE2_SUBSTITUTE_GLOBAL, &result) > 0 ? result
                                                                                               : text;
}

struct bytes patterns_replace_text(struct arena *arena, struct bytes text, const char *old, const char *new)
{
    struct buffer out = {0};
    const char *copied = text.data;
    for (const char *found; (found = strstr(copied, old)); copied = found + strlen(old))
        buffer_printf(&out, "%.*s%s", (int)(found - copied), copied, new);
    buffer_add_string(&out, copied);
    return buffer_take(&out, arena);
}
