#ifndef WARPGRADE_RUBRIC_PATTERN_H
#define WARPGRADE_RUBRIC_PATTERN_H

// PCRE2 patterns that cannot stall a grade, whatever they are matched against.

#include "rubric/expression.h"

struct pattern {
    const char *text;
    const char *message; // the author's words for it; may be NULL
    uint32_t line;       // in the rubric
    void *code;
};

struct patterns {
    struct pattern *items;
    size_t count;
};

bool pattern_compile(struct arena *arena, const char *text, struct pattern *pattern,
                     struct expression_problem *problem);

// One check's searches, which share an allowance of steps that grows with the text searched. Steps are
// counted, not timed, so load changes no verdict.
struct matcher;

struct matcher *matcher_new(struct arena *arena);
// Searches from `from`. Once a pattern has met a limit nothing matches any more, so ask matcher_gave_up.
bool matcher_find(struct matcher *matcher, const struct pattern *pattern, struct bytes text, size_t from,
                  struct bytes *match);
// The pattern that met a limit, or NULL.
const struct pattern *matcher_gave_up(const struct matcher *matcher);

#endif
