// Markdown, for a pull request's comment or GitHub's step summary.

#include "base/text.h"
#include "report/prose.h"

// GitHub refuses a summary above 1 MiB rather than trimming it.
#define MOST_BYTES (900 * KIB)
#define LONGEST_BLOCK (8 * KIB)

static const char *const marks[] = {
    [VERDICT_PASSED] = "✅", [VERDICT_FAILED] = "❌", [VERDICT_SKIPPED] = "➖", [VERDICT_UNGRADED] = "❓"};

// As entities, which no dialect takes for markup, a link or a mention.
static const char *escaped(struct arena *arena, const char *text)
{
    struct buffer out = {0};
    const char *line = text_excerpt(arena, bytes_of(text), KIB);
    for (const char *at = line; *at; at++) {
        bool inside_word =
            at > line && at[-1] != ' ' && at[-1] != '_' && at[1] && at[1] != ' ' && at[1] != '_';
        if (strchr("\\`*[]<>&|~#@$!", *at) || (*at == '_' && !inside_word) || starts_with(at, "://"))
            buffer_printf(&out, "&#%d;", *at);
        else
            buffer_add_char(&out, *at);
    }
    return buffer_take(&out, arena).data;
}

// The fence is longer than any run of backticks inside it.
static void add_block(struct buffer *out, const char *printable)
{
    struct bytes text = text_cut(bytes_of(printable), LONGEST_BLOCK);
    size_t fence = 3, run = 0;
    for (size_t i = 0; i < text.size; i++) {
        run = text.data[i] == '`' ? run + 1 : 0;
        fence = run >= fence ? run + 1 : fence;
    }
    for (int side = 0; side < 2 && text.size; side++) {
        for (size_t i = 0; i < fence; i++)
            buffer_add_char(out, '`');
        if (side == 0)
            buffer_printf(out, "text\n%.*s%s", (int)text.size, text.data,
                          text.data[text.size - 1] == '\n' ? "" : "\n");
        else
            buffer_add_string(out, "\n\n");
    }
}

static void add_result(struct arena *arena, const struct result *result, struct buffer *out)
{
    const char *path = result->file ? prose_path(arena, result->folder, result->file) : result->exercise;
    buffer_printf(out, "## %s %s: %s\n\n", marks[result->verdict], escaped(arena, path),
                  prose_score(arena, result));
    buffer_add_string(out, result->check_count ? "| | Check | Points |\n|---|---|---|\n" : "");
    for (size_t i = 0; i < result->check_count; i++)
        buffer_printf(out, "| %s | %s | %s |\n", marks[result->checks[i].verdict],
                      escaped(arena, result->checks[i].name), prose_check_score(arena, &result->checks[i]));
    buffer_add_char(out, '\n');
    for (size_t i = 0; i < result->check_count; i++) {
        const struct check_result *check = &result->checks[i];
        const char *why = prose_of_check(arena, result, check);
        if (!*why || check->same_cause || check->verdict == VERDICT_SKIPPED)
            continue;
        buffer_printf(out, "### %s\n\n", escaped(arena, check->name));
        add_block(out, why);
    }
    add_block(out, prose_of_remarks(arena, result));
    buffer_printf(out, "%s\n\n", escaped(arena, prose_provenance(arena, result)));
}

void report_markdown(struct arena *arena, const struct report *report, struct buffer *out)
{
    size_t start = out->size;
    for (size_t i = 0; i < report->notes.count && out->size - start < MOST_BYTES / 2; i++)
        buffer_printf(out, "> %s\n\n", escaped(arena, report->notes.items[i]));
    for (size_t i = 0; i < report->count; i++) {
        size_t before = out->size;
        add_result(arena, &report->results[i], out);
        if (out->size - start > MOST_BYTES) {
            buffer_resize(out, before);
            buffer_printf(out, "%zu more results did not fit here. The log has them.\n", report->count - i);
            return;
        }
    }
}
