// A line for each problem, in the form that compilers use, so that an editor can jump to it:
//
//   FILE:LINE:COLUMN: error|warning|note: TITLE: MESSAGE

#include "base/text.h"
#include "report/annotations.h"
#include "report/prose.h"

#define LONGEST_TEXT (2 * KIB)

static const char *one_line(struct arena *arena, const char *text)
{
    char *joined = arena_strdup(arena, text);
    for (char *end = joined; (end = strchr(end, '\n'));)
        *end = ' ';
    return text_excerpt(arena, bytes_of(joined), LONGEST_TEXT);
}

void report_editor(struct arena *arena, const struct report *report, struct buffer *out)
{
    static const char *const levels[] = {
        [LEVEL_ERROR] = "error", [LEVEL_WARNING] = "warning", [LEVEL_NOTICE] = "note"};
    for (size_t i = 0; i < report->count; i++) {
        const struct result *result = &report->results[i];
        const char *own = result->file ? prose_real_file(arena, result->file) : result->exercise;
        struct annotations list = annotations_of(arena, result);
        for (size_t k = 0; k < list.count; k++) {
            const struct annotation *each = &list.items[k];
            buffer_printf(out, "%s:%u:%u: %s: %s: %s\n", one_line(arena, each->place.file), each->place.line,
                          each->column ? each->column : 1, levels[each->level], one_line(arena, each->title),
                          one_line(arena, each->brief));
        }
        buffer_printf(out, "%s: %s\n", one_line(arena, prose_path(arena, result->folder, own)),
                      prose_score(arena, result));
    }
}
