#ifndef WARPGRADE_REPORT_HTML_PARTS_H
#define WARPGRADE_REPORT_HTML_PARTS_H

// What a student's page and the class's page share.

#include "model/submission.h"
#include "report/report.h"

struct html {
    struct arena *arena;
    struct buffer *out;
};

// As printf, but each %s is escaped for an element or a quoted attribute, and NULL is "". It knows only %s,
// %zu, %u, %g and %%. All text goes through here.
void html_add(const struct html *html, const char *format, ...) PRINTF_LIKE(2);
// Up to the opening of the body. `style` follows the shared one; `script` is the only one that the page may
// run. Either may be NULL.
void html_begin(const struct html *html, const char *title, const char *style, const char *script);
// A result's remarks, checks and findings. `withheld` adds what only instructors may see.
void html_result(const struct html *html, const struct result *result, bool withheld);
// The submission's files, with what the result says of each line under it.
void html_sources(const struct html *html, const struct result *result, const struct submission *submission);

#endif
