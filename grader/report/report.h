#ifndef WARPGRADE_REPORT_REPORT_H
#define WARPGRADE_REPORT_REPORT_H

// Results to text, for students: no format shows what a hidden check withholds.

#include "base/buffer.h"
#include "model/result.h"

struct report_style {
    bool colour, unicode;
    int columns; // of the terminal; 0 wraps no line
};

// Colour only on a terminal and without NO_COLOR; Unicode only in a UTF-8 locale.
struct report_style report_style_for(int descriptor);

struct report {
    const struct result *results;
    size_t count;
    struct strings notes; // about the whole of it, rather than one result
    struct report_style style;
};

struct report_format {
    const char *name;
    void (*write)(struct arena *arena, const struct report *report, struct buffer *out);
};

#define REPORT_FORMAT_NAMES "text|json|github|junit|markdown|html|gradescope|prairielearn"

// NULL, with the choices in `error`, for an unknown name.
const struct report_format *report_format_find(const char *name, struct error *error);

void report_text(struct arena *arena, const struct report *report, struct buffer *out);
void report_json_lines(struct arena *arena, const struct report *report, struct buffer *out);
void report_github(struct arena *arena, const struct report *report, struct buffer *out);
void report_junit(struct arena *arena, const struct report *report, struct buffer *out);
void report_markdown(struct arena *arena, const struct report *report, struct buffer *out);
void report_gradescope(struct arena *arena, const struct report *report, struct buffer *out);
void report_prairielearn(struct arena *arena, const struct report *report, struct buffer *out);

#endif
