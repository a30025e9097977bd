// What a student reads in the terminal.

#include "base/text.h"
#include "report/prose.h"

enum {
    NAME_COLUMNS = 50,
    LONGEST_NAME = 300,
    MOST_FINDINGS = 10,
};

static const struct {
    const char *unicode, *ascii;
    enum ink ink;
} marks[] = {
    [VERDICT_PASSED] = {"✓", "+", INK_GOOD},
    [VERDICT_FAILED] = {"✗", "x", INK_BAD},
    [VERDICT_SKIPPED] = {"-", "-", INK_FAINT},
    [VERDICT_UNGRADED] = {"?", "?", INK_WARNING},
};

static struct prose prose_for(struct arena *arena, const struct result *result, struct report_style style,
                              struct buffer *out)
{
    return (struct prose){
        .arena = arena, .out = out, .style = style, .folder = result->folder, .file = result->file};
}

static const char *one_line(const struct prose *prose, const char *text)
{
    return prose_text(prose, text_excerpt(prose->arena, bytes_of(text), LONGEST_NAME));
}

static void pad(const struct prose *prose, const char *written, size_t columns)
{
    size_t width = text_width(written);
    buffer_printf(prose->out, "%*s", width < columns ? (int)(columns - width) + 1 : 2, "");
}

static bool has_compile_errors(const struct result *result)
{
    return result->diagnostic_count > 0 && !result->diagnostics[0].warning;
}

// In another run the same mistake has other numbers, but its line and its remedy are the same.
bool prose_is_shown(const struct result *result, const struct finding *finding)
{
    for (size_t i = 0; i < result->check_count; i++) {
        const struct explanation *shown = &result->checks[i].shown;
        if ((shown->message && strstr(shown->message, finding->message)) ||
            (shown->place.file && shown->place.line == finding->place.line &&
             bytes_equal(bytes_of(shown->place.file), bytes_of(finding->place.file)) && shown->remedy &&
             finding->remedy && strstr(shown->remedy, finding->remedy)))
            return true;
    }
    return false;
}

static void add_check(const struct prose *prose, const struct result *result,
                      const struct check_result *check, size_t columns)
{
    const char *name = one_line(prose, check->name);
    buffer_add_string(prose->out, "  ");
    prose_ink(prose, marks[check->verdict].ink,
              prose->style.unicode ? marks[check->verdict].unicode : marks[check->verdict].ascii);
    buffer_printf(prose->out, " %s", name);
    pad(prose, name, columns);
    prose_ink(prose, marks[check->verdict].ink, prose_check_score(prose->arena, check));
    buffer_add_char(prose->out, '\n');
    // Compile errors stand above the checks.
    const char *message = check->shown.message;
    bool repeats_errors =
        has_compile_errors(result) && message && strstr(message, result->diagnostics[0].message);
    if (!prose_explains(result, check) || repeats_errors)
        return;
    struct prose inner = *prose;
    inner.indent = 6;
    prose_explanation(&inner, &check->shown);
}

static void add_gap(const struct prose *prose)
{
    buffer_add_string(prose->out, prose->out->size ? "\n" : "");
}

// What stopped it, before the checks.
static void add_causes(const struct prose *prose, const struct result *result)
{
    if (result->notes.count)
        add_gap(prose);
    for (size_t i = 0; i < result->notes.count; i++)
        prose_lines(prose, INK_FAINT, result->notes.items[i]);
    if (result->reason) {
        add_gap(prose);
        prose_lines(prose, INK_WARNING, prose_reason(prose->arena, result));
    }
    if (has_compile_errors(result)) {
        add_gap(prose);
        prose_lines(prose, INK_PLAIN, result->diagnostics[0].place.file ? "It does not compile." : NULL);
        for (size_t i = 0; i < result->diagnostic_count; i++)
            prose_diagnostic(prose, &result->diagnostics[i]);
    }
}

// What no check has explained, after them. Warnings are worth the room only when something failed.
static void add_asides(const struct prose *prose, const struct result *result)
{
    size_t shown = 0;
    for (size_t i = 0; i < result->finding_count && shown < MOST_FINDINGS; i++) {
        if (prose_is_shown(result, &result->findings[i]))
            continue;
        add_gap(prose);
        if (shown++ == 0)
            prose_lines(prose, INK_BOLD,
                        result->verdict == VERDICT_PASSED ? "It passes, but look at this:" : "Also found:");
        prose_finding(prose, &result->findings[i]);
    }
    for (size_t i = 0;
         result->verdict == VERDICT_FAILED && !has_compile_errors(result) && i < result->diagnostic_count;
         i++) {
        if (!result->diagnostics[i].remedy)
            continue;
        add_gap(prose);
        prose_diagnostic(prose, &result->diagnostics[i]);
    }
}

// The score stands above the checks' points, or further left if the terminal is too narrow for that.
static void add_heading(const struct prose *prose, const struct result *result, size_t columns)
{
    const char *path = one_line(prose, result->file ? prose_path(prose->arena, result->folder, result->file)
                                                    : result->exercise);
    const char *score = prose_score(prose->arena, result),
               *device =
                   arena_printf(prose->arena, "   %s", one_line(prose, prose_device(prose->arena, result)));
    int room = prose->style.columns - (int)(text_width(score) + text_width(device)) - 1;
    prose_ink(prose, INK_BOLD, path);
    pad(prose, path, room > 0 && (size_t)room < columns ? (size_t)room : columns);
    prose_ink(prose, result->incomplete ? INK_WARNING : marks[result->verdict].ink, score);
    buffer_printf(prose->out, "%s\n", device);
}

static void add_result(struct prose prose, const struct result *result)
{
    size_t columns = NAME_COLUMNS;
    for (size_t i = 0; i < result->check_count; i++) {
        size_t width = text_width(one_line(&prose, result->checks[i].name)) + 1;
        columns = width > columns && width < 2 * (size_t)NAME_COLUMNS ? width : columns;
    }
    add_heading(&prose, result, columns + 3);
    prose.indent = 2;
    add_causes(&prose, result);
    if (result->check_count)
        add_gap(&prose);
    for (size_t i = 0; i < result->check_count; i++)
        add_check(&prose, result, &result->checks[i], columns);
    add_asides(&prose, result);
}

void report_text(struct arena *arena, const struct report *report, struct buffer *out)
{
    struct prose top = {.arena = arena, .out = out, .style = report->style};
    for (size_t i = 0; i < report->notes.count; i++)
        prose_lines(&top, INK_WARNING, report->notes.items[i]);
    size_t passed = 0;
    for (size_t i = 0; i < report->count; i++) {
        buffer_add_string(out, i || report->notes.count ? "\n" : "");
        add_result(prose_for(arena, &report->results[i], report->style, out), &report->results[i]);
        passed += report->results[i].verdict == VERDICT_PASSED;
    }
    if (report->count > 1)
        buffer_printf(out, "\n%zu of %zu files passed.\n", passed, report->count);
}

static const struct report_style embedded = {.unicode = true};

const char *prose_of_check(struct arena *arena, const struct result *result, const struct check_result *check)
{
    struct buffer out = {0};
    struct prose prose = prose_for(arena, result, embedded, &out);
    prose_explanation(&prose, &check->shown);
    return buffer_take(&out, arena).data;
}

const char *prose_of_remarks(struct arena *arena, const struct result *result)
{
    struct buffer out = {0};
    struct prose prose = prose_for(arena, result, embedded, &out);
    add_causes(&prose, result);
    add_asides(&prose, result);
    return buffer_take(&out, arena).data;
}
