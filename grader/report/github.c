// GitHub Actions: the text report for the log, and annotations at the student's lines.
//
// The runner takes "::" after any indent, and "##[" anywhere, for a command. Both are broken up in the log,
// which needs no secret token and stays safe if the log is cut short.

#include "base/text.h"
#include "report/annotations.h"
#include "report/prose.h"

// GitHub's limits, for one step.
enum {
    MOST_OF_A_LEVEL = 10,
    LONGEST_MESSAGE = 4000,
};

struct annotator {
    struct arena *arena;
    struct buffer *out;
    size_t written[LEVEL_COUNT];
};

static void add_escaped(struct annotator *annotator, const char *text, size_t most, const char *special)
{
    struct bytes cut = text_cut(bytes_of(text_printable(annotator->arena, bytes_of(text))), most);
    size_t start = annotator->out->size;
    for (const char *at = cut.data; at < cut.data + cut.size; at++) {
        if (annotator->out->size - start + 4 > most && (*at & 0xc0) != 0x80)
            break;
        if (strchr(special, *at))
            buffer_printf(annotator->out, "%%%02X", *at);
        else
            buffer_printf(annotator->out, "%c%s", *at, starts_with(at, "#[") ? " " : "");
    }
}

static void annotate(struct annotator *annotator, enum annotation_level level, struct place place,
                     const char *title, const char *message)
{
    static const char *const names[] = {"error", "warning", "notice"};
    if (annotator->written[level]++ >= MOST_OF_A_LEVEL)
        return;
    buffer_printf(annotator->out, "::%s ", names[level]);
    if (place.file) {
        buffer_add_string(annotator->out, "file=");
        add_escaped(annotator, place.file, LONGEST_MESSAGE, "%\n:,");
        buffer_printf(annotator->out, ",line=%u,", place.line);
    }
    buffer_add_string(annotator->out, "title=");
    add_escaped(annotator, title, 200, "%\n:,");
    buffer_add_string(annotator->out, "::");
    add_escaped(annotator, message, LONGEST_MESSAGE, "%\n");
    buffer_add_char(annotator->out, '\n');
}

// std::vector keeps its colons: only a pair that starts a line is a command.
static void add_log(struct buffer *out, struct bytes text)
{
    bool blank_so_far = true;
    for (const char *at = text.data; at < text.data + text.size; at++) {
        bool breaks = starts_with(at, "#[") || (blank_so_far && starts_with(at, "::"));
        buffer_printf(out, "%c%s", *at, breaks ? " " : "");
        // The runner also trims Unicode's spaces.
        blank_so_far = *at == '\n' || (blank_so_far && (*at == ' ' || *at == '\t' || (*at & 0x80)));
    }
}

void report_github(struct arena *arena, const struct report *report, struct buffer *out)
{
    struct buffer log = {0};
    struct report plain = *report;
    plain.style = (struct report_style){.unicode = true};
    report_text(arena, &plain, &log);
    add_log(out, buffer_take(&log, arena));
    struct annotator annotator = {.arena = arena, .out = out};
    for (size_t i = 0; i < report->notes.count; i++)
        annotate(&annotator, report->count ? LEVEL_WARNING : LEVEL_NOTICE, (struct place){0}, "warpgrade",
                 report->notes.items[i]);
    for (size_t i = 0; i < report->count; i++) {
        struct annotations list = annotations_of(arena, &report->results[i]);
        for (const struct annotation *each = list.items; each && each < list.items + list.count; each++)
            annotate(&annotator, each->level, each->place, each->title, each->whole);
    }
}
