#include "report/report.h"

#define X(name, traits) {#name, report_##name},
static const struct report_format formats[] = {REPORT_FORMATS(X)};
#undef X

const struct report_format *report_format_find(const char *name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    error_usage(error, "there is no format '%s'; the formats are %s", name, REPORT_FORMAT_NAMES);
    return NULL;
}

bool report_format_has(const struct report_format *format, enum format_trait trait)
{
#define X(name, traits) | (format->write == report_##name ? (traits) : 0)
    return (0 REPORT_FORMATS(X)) & trait;
#undef X
}
