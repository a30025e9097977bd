#ifndef WARPGRADE_REPORT_ANNOTATIONS_H
#define WARPGRADE_REPORT_ANNOTATIONS_H

// What a result says, as notes on lines of the student's files. Nothing here is printable yet.

#include "model/result.h"

enum annotation_level {
    LEVEL_ERROR,
    LEVEL_WARNING,
    LEVEL_NOTICE,
    LEVEL_COUNT
};

struct annotation {
    enum annotation_level level;
    struct place place; // by the student's own path; line 1 if it is about no line
    uint32_t column;    // 0 if unknown
    const char *title;
    const char *brief; // the cause and the remedy
    const char *whole; // with a check's differences and hint
};

struct annotations {
    struct annotation *items;
    size_t count;
};

struct annotations annotations_of(struct arena *arena, const struct result *result);

#endif
