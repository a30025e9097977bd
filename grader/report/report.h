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

enum format_trait {
    FORMAT_LACKS_NOTES = 1,      // it has no place for the report's own notes
    FORMAT_NOTES_IN_RESULTS = 2, // it has one only if there is a result
    FORMAT_ADDS_STEP_SUMMARY = 4,
};

// A format is a row here, and the function report_NAME.
#define REPORT_FORMATS(X)               \
    X(text, 0)                          \
    X(json, FORMAT_NOTES_IN_RESULTS)    \
    X(github, FORMAT_ADDS_STEP_SUMMARY) \
    X(junit, FORMAT_LACKS_NOTES)        \
    X(markdown, 0)                      \
    X(html, 0)                          \
    X(gradescope, 0)                    \
    X(prairielearn, 0)                  \
    X(editor, FORMAT_LACKS_NOTES)

#define X(name, traits) \
    void report_##name(struct arena *arena, const struct report *report, struct buffer *out);
REPORT_FORMATS(X)
#undef X

// "text|json|..."
#define REPORT_FORMAT_NAME(name, traits) "|" #name
#define REPORT_FORMAT_NAMES (&(REPORT_FORMATS(REPORT_FORMAT_NAME))[1])

struct report_format {
    const char *name;
    void (*write)(struct arena *arena, const struct report *report, struct buffer *out);
};

// NULL, with the choices in `error`, for an unknown name.
const struct report_format *report_format_find(const char *name, struct error *error);
bool report_format_has(const struct report_format *format, enum format_trait trait);

#endif
