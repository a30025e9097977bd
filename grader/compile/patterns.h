#ifndef WARPGRADE_COMPILE_PATTERNS_H
#define WARPGRADE_COMPILE_PATTERNS_H

// PCRE2 over bytes, for our own patterns. In a replacement, $1 is the first group.

#include "base/arena.h"

// NULL unless the pattern matches; then `replacement`, with its groups filled in.
const char *patterns_substitute(struct arena *arena, const char *pattern, const char *text,
                                const char *replacement);
struct bytes patterns_replace_all(struct arena *arena, const char *pattern, struct bytes text,
                                  const char *replacement);
// For plain text in the place of a pattern.
struct bytes patterns_replace_text(struct arena *arena, struct bytes text, const char *old, const char *new);

#endif
