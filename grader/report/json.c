// One object a line, one for each result.

#include "report/report.h"

void report_json(struct arena *arena, const struct report *report, struct buffer *out)
{
    for (size_t i = 0; i < report->count; i++) {
        struct result result = report->results[i];
        result.notes = (struct strings){0};
        strings_extend(arena, &result.notes, report->notes);
        strings_extend(arena, &result.notes, report->results[i].notes);
        buffer_printf(out, "%s\n", json_format(arena, result_to_json(&result, false), false).data);
    }
}
