#include "report/prose.h"

#include "base/file.h"
#include "base/install.h"
#include "base/text.h"
#include "model/submission.h"
#include "profile/profile.h"

#include <math.h>

enum {
    LONGEST_QUOTE = 200,
    LONGEST_DIFFERENCE = 300,
    LONGEST_MESSAGE = 8000,
    WRAP_COLUMN = 100,
};

const char *prose_text(const struct prose *prose, const char *text)
{
    char *printable = text_printable(prose->arena, bytes_of(text));
    if (prose->style.unicode)
        return printable;
    size_t size = 0;
    for (const char *at = printable; *at; at++)
        if ((*at & 0xc0) != 0x80)
            printable[size++] = *at & 0x80 ? '?' : *at;
    printable[size] = '\0';
    return printable;
}

void prose_ink(const struct prose *prose, enum ink ink, const char *printable)
{
    static const char *const codes[] = {
        [INK_BOLD] = "1", [INK_FAINT] = "2", [INK_GOOD] = "32", [INK_BAD] = "31", [INK_WARNING] = "33"};
    if (prose->style.colour && ink != INK_PLAIN)
        buffer_printf(prose->out, "\x1b[%sm%s\x1b[0m", codes[ink], printable);
    else
        buffer_add_string(prose->out, printable);
}

static void add_line(const struct prose *prose, enum ink ink, const char *printable, size_t size)
{
    buffer_printf(prose->out, "%*s", size ? prose->indent : 0, "");
    prose_ink(prose, ink, arena_strndup(prose->arena, printable, size));
    buffer_add_char(prose->out, '\n');
}

// Only a terminal gets wrapped lines, so that a phrase stays whole for grep.
static size_t fitting(const struct prose *prose, struct bytes line)
{
    size_t room = (size_t)(prose->style.columns < WRAP_COLUMN ? prose->style.columns : WRAP_COLUMN) -
                  (size_t)prose->indent;
    if (prose->style.columns < 40 || line.size <= room)
        return line.size;
    const char *space = memrchr(line.data, ' ', room + 1);
    return space && space > line.data + room / 2 ? (size_t)(space - line.data) : line.size;
}

void prose_lines(const struct prose *prose, enum ink ink, const char *text)
{
    struct bytes whole = bytes_of(text), cut = text_cut(whole, LONGEST_MESSAGE);
    text = arena_printf(prose->arena, "%.*s%s", (int)cut.size, cut.data, cut.size < whole.size ? "..." : "");
    for (struct bytes rest = bytes_of(prose_text(prose, text)), line; bytes_next_line(&rest, &line);) {
        for (size_t size; (size = fitting(prose, line)) < line.size;) {
            add_line(prose, ink, line.data, size);
            line = (struct bytes){line.data + size + 1, line.size - size - 1};
        }
        add_line(prose, ink, line.data, line.size);
    }
}

const char *prose_path(struct arena *arena, const char *folder, const char *file)
{
    return folder && *folder && strcmp(folder, ".") != 0 ? path_join(arena, folder, file) : file;
}

const char *prose_real_file(struct arena *arena, const char *file)
{
    const char *cell = source_path(file) != file ? strstr(file, " (cell") : NULL;
    return cell ? arena_strndup(arena, file, (size_t)(cell - file)) : file;
}

static const char *where(const struct prose *prose, struct place place)
{
    const char *path =
        text_excerpt(prose->arena, bytes_of(prose_path(prose->arena, prose->folder, place.file)), KIB);
    return prose_text(prose, arena_printf(prose->arena, "%s:%u", path, place.line));
}

static const char *with_spaces(const struct prose *prose, struct bytes text)
{
    struct buffer spaced = {0};
    for (size_t i = 0; i < text.size; i++)
        buffer_add(&spaced, text.data[i] == '\t' ? "    " : &text.data[i], text.data[i] == '\t' ? 4 : 1);
    return prose_text(prose, text_excerpt(prose->arena, buffer_take(&spaced, prose->arena), LONGEST_QUOTE));
}

void prose_quote(const struct prose *prose, struct place place, uint32_t column, const char *label)
{
    if (!place.file || !place.line)
        return;
    bool is_known = prose->file && strcmp(prose->file, place.file) == 0 && place.text;
    const char *margin = is_known ? arena_printf(prose->arena, "%4u", place.line)
                                  : arena_printf(prose->arena, "  %s", where(prose, place));
    buffer_printf(prose->out, "%*s", prose->indent, "");
    prose_ink(prose, INK_FAINT, arena_printf(prose->arena, "%s%s", margin, place.text ? " | " : ""));
    struct bytes text = bytes_of(place.text);
    buffer_add_string(prose->out, with_spaces(prose, text));
    if (label)
        prose_ink(prose, INK_FAINT, prose_text(prose, arena_printf(prose->arena, "   <- %s", label)));
    buffer_add_char(prose->out, '\n');
    if (!column || column > text.size || column > LONGEST_QUOTE / 2)
        return;
    size_t before = text_width(with_spaces(prose, (struct bytes){text.data, column - 1}));
    buffer_printf(prose->out, "%*s", prose->indent + (int)(text_width(margin) + strlen(" | ") + before), "");
    prose_ink(prose, INK_BAD, "^");
    buffer_add_char(prose->out, '\n');
}

static void add_differences(const struct prose *prose, const struct explanation *explanation)
{
    struct prose inner = *prose;
    inner.indent += 2;
    inner.style.columns = 0;
    for (size_t i = 0; i < explanation->difference_count; i++) {
        const struct difference *each = &explanation->differences[i];
        const char *text = text_excerpt(prose->arena, bytes_of(each->text), LONGEST_DIFFERENCE);
        const char *times =
            each->count > 1 ? arena_printf(prose->arena, "   (%llu times)", (unsigned long long)each->count)
                            : "";
        const char *word = each->sign == '-'   ? "- expected: "
                           : each->sign == '+' ? "+ got:      "
                                               : "            ";
        prose_lines(&inner,
                    each->sign == '-'   ? INK_GOOD
                    : each->sign == '+' ? INK_BAD
                                        : INK_FAINT,
                    arena_printf(prose->arena, "%s%s%s", word, text, times));
    }
    if (explanation->differences_omitted)
        prose_lines(&inner, INK_FAINT,
                    arena_printf(prose->arena, "... and %llu more",
                                 (unsigned long long)explanation->differences_omitted));
}

void prose_explanation(const struct prose *prose, const struct explanation *explanation)
{
    prose_lines(prose, INK_PLAIN, explanation->message);
    prose_quote(prose, explanation->place, 0, NULL);
    prose_lines(prose, INK_PLAIN, explanation->remedy);
    add_differences(prose, explanation);
    prose_lane_picture(prose, explanation);
    if (explanation->hint)
        prose_lines(prose, INK_WARNING, arena_printf(prose->arena, "Hint: %s", explanation->hint));
}

// "a.cu:9: error: ...", as editors expect it. Gives the prose for what follows.
static struct prose add_heading(const struct prose *prose, struct place place, enum ink ink,
                                const char *label)
{
    buffer_printf(prose->out, "%*s", prose->indent, "");
    if (place.file)
        prose_ink(prose, INK_BOLD, arena_printf(prose->arena, "%s: ", where(prose, place)));
    prose_ink(prose, ink, label);
    struct prose inner = *prose;
    inner.indent += 4;
    inner.file = place.file;
    return inner;
}

void prose_diagnostic(const struct prose *prose, const struct diagnostic *diagnostic)
{
    struct prose inner = add_heading(prose, diagnostic->place, diagnostic->warning ? INK_WARNING : INK_BAD,
                                     diagnostic->warning ? "warning: " : "error: ");
    const char *message = diagnostic->message ? diagnostic->message : "";
    size_t first_line = strcspn(message, "\n");
    buffer_printf(prose->out, "%s\n", prose_text(prose, arena_strndup(prose->arena, message, first_line)));
    prose_lines(&inner, INK_PLAIN, message + first_line + (message[first_line] != '\0'));
    prose_quote(&inner, diagnostic->place, diagnostic->column, NULL);
    prose_lines(&inner, INK_PLAIN, diagnostic->remedy);
}

void prose_finding(const struct prose *prose, const struct finding *finding)
{
    struct arena *arena = prose->arena;
    struct prose inner = add_heading(
        prose, finding->place, finding->advice ? INK_WARNING : INK_BAD,
        arena_printf(arena, "%s%s", finding->advice ? "advice: " : "", finding_kind_name(finding->kind)));
    if (finding->kernel)
        buffer_printf(prose->out, " in %s",
                      prose_text(prose, text_excerpt(arena, bytes_of(finding->kernel), LONGEST_QUOTE)));
    if (finding->count > 1)
        buffer_printf(prose->out, ", %llu times", (unsigned long long)finding->count);
    buffer_add_char(prose->out, '\n');
    prose_lines(&inner, INK_PLAIN, finding->message);
    bool has_other =
        finding->other.file && (finding->other.line != finding->place.line || !finding->place.file ||
                                strcmp(finding->other.file, finding->place.file) != 0);
    bool other_first = has_other && finding->other.line < finding->place.line;
    if (other_first)
        prose_quote(&inner, finding->other, 0, finding->other_label);
    prose_quote(&inner, finding->place, 0, NULL);
    if (has_other && !other_first)
        prose_quote(&inner, finding->other, 0, finding->other_label);
    prose_lines(&inner, INK_PLAIN, finding->remedy);
}

const char *prose_points(struct arena *arena, double points)
{
    return arena_printf(arena, "%.10g", round(points * 1e4) / 1e4);
}

const char *prose_score(struct arena *arena, const struct result *result)
{
    if (result->verdict == VERDICT_UNGRADED || result->incomplete)
        return result->verdict == VERDICT_UNGRADED ? "not graded" : "partly graded";
    return arena_printf(arena, "%s / %s", prose_points(arena, result->score),
                        prose_points(arena, result->max_score));
}

const char *prose_reason(struct arena *arena, const struct result *result)
{
    return arena_printf(arena, "Could not grade%s: %s",
                        result->verdict == VERDICT_UNGRADED ? "" : " all of it", result->reason);
}

bool prose_explains(const struct result *result, const struct check_result *check)
{
    bool repeats_reason = result->reason && check->shown.message &&
                          strcmp(result->reason, check->shown.message) == 0 && !check->shown.remedy;
    return check->verdict != VERDICT_SKIPPED && !check->same_cause && !repeats_reason &&
           (check->verdict != VERDICT_PASSED || check->shown.message);
}

const char *prose_check_score(struct arena *arena, const struct check_result *check)
{
    if (check->deferred)
        return "graded later";
    if (check->verdict == VERDICT_SKIPPED || check->verdict == VERDICT_UNGRADED)
        return check->verdict == VERDICT_SKIPPED ? "skipped" : "not graded";
    return arena_printf(arena, "%s/%s", prose_points(arena, check->score),
                        prose_points(arena, check->max_score));
}

const char *prose_device(struct arena *arena, const struct result *result)
{
    if (result->device == DEVICE_GPU)
        return result->device_name ? arena_printf(arena, "GPU, %s", result->device_name) : "GPU";
    const struct profile *profile = profile_find(result->profile);
    if (result->device != DEVICE_CPU || !profile)
        return result->device == DEVICE_CPU ? "CPU device" : "no device";
    return arena_printf(arena, "CPU device, as %s %s", profile->article, profile->display_name);
}

const char *prose_provenance(struct arena *arena, const struct result *result)
{
    if (!result->source_hash || !result->rubric_hash)
        return "warpgrade " WARPGRADE_VERSION;
    return arena_printf(arena, "%s; seed %u; source %.12s; rubric %.12s; warpgrade %s",
                        prose_device(arena, result), result->seed, result->source_hash, result->rubric_hash,
                        result->version ? result->version : WARPGRADE_VERSION);
}
