// One result as markup, and its sources with the result's remarks in place.

#include "base/text.h"
#include "report/html_parts.h"
#include "report/prose.h"

enum {
    LANES = 32,
    MOST_FINDINGS = 20,
    LONGEST_LINE = 400,
    MOST_SOURCE_BYTES = 128 * 1024, // of one submission; past it only lines with remarks are shown
};

static const char *excerpt(const struct html *html, const char *text)
{
    struct bytes whole = bytes_of(text), cut = text_cut(whole, LONGEST_LINE);
    return cut.size < whole.size ? arena_printf(html->arena, "%.*s...", (int)cut.size, cut.data) : text;
}

static void add_paragraph(const struct html *html, const char *kind, const char *text)
{
    if (text && *text)
        html_add(html, "<p class=%s>%s</p>", kind, text);
}

static void add_place(const struct html *html, struct place place, const char *label)
{
    if (!place.file || !place.line)
        return;
    html_add(html, "<pre class=quote><span class=faint>%s:%u</span> %s", place.file, place.line,
             excerpt(html, place.text ? place.text + strspn(place.text, " \t") : NULL));
    if (label)
        html_add(html, " <i class=faint>← %s</i>", label);
    html_add(html, "</pre>");
}

static void add_differences(const struct html *html, const struct explanation *explanation)
{
    if (explanation->difference_count == 0)
        return;
    html_add(html, "<table class=diff>");
    for (size_t i = 0; i < explanation->difference_count; i++) {
        const struct difference *line = &explanation->differences[i];
        const char *kind = line->sign == '-' ? "expected" : line->sign == '+' ? "got" : "";
        html_add(html, "<tr class=\"%s\"><th>%s %s<td>%s", kind, *kind ? (char[]){line->sign, 0} : "", kind,
                 excerpt(html, line->text));
        if (line->count > 1)
            html_add(html, " <i class=faint>× %zu</i>", (size_t)line->count);
    }
    if (explanation->differences_omitted)
        html_add(html, "<tr><th><td><i class=faint>and %zu more</i>",
                 (size_t)explanation->differences_omitted);
    html_add(html, "</table>");
}

// Each state has a shape of its own as well as a colour.
static void add_lanes(const struct html *html, const struct explanation *explanation)
{
    if (explanation->row_count == 0)
        return;
    html_add(html, "<figure class=lanes><table><tr><th>lane<th colspan=8>0<th colspan=8>8<th colspan=8>16<th "
                   "colspan=8>24");
    for (const struct warp_row *row = explanation->rows; row < explanation->rows + explanation->row_count;
         row++) {
        html_add(html, "<tr><th>block %zu, warp %u", (size_t)row->block, row->warp);
        for (unsigned lane = 0; lane < LANES; lane++) {
            bool printed = row->printed >> lane & 1, expected = row->expected >> lane & 1;
            buffer_add_string(html->out, printed ? (expected ? "<td class=right>●" : "<td class=extra>×")
                                         : expected                 ? "<td class=silent>○"
                                         : row->present >> lane & 1 ? "<td>"
                                                                    : "<td class=absent>");
        }
    }
    html_add(html, "</table><figcaption>");
    if (explanation->rows_omitted)
        html_add(html, "<span>and %zu more warps</span>", (size_t)explanation->rows_omitted);
    html_add(html, "<span><b class=right>●</b> printed, as it should</span><span><b class=silent>○</b> "
                   "should have printed</span>"
                   "<span><b class=extra>×</b> printed, but should not have</span></figcaption></figure>");
}

static void add_explanation(const struct html *html, const struct explanation *explanation)
{
    add_paragraph(html, "text", explanation->message);
    add_place(html, explanation->place, NULL);
    add_paragraph(html, "text", explanation->remedy);
    add_differences(html, explanation);
    add_lanes(html, explanation);
    if (explanation->hint)
        html_add(html, "<p class=hint><b>Hint</b> %s</p>", explanation->hint);
}

static void add_check(const struct html *html, const struct result *result, const struct check_result *check,
                      bool withheld)
{
    static const char *const signs[] = {
        [VERDICT_PASSED] = "✓", [VERDICT_FAILED] = "✗", [VERDICT_SKIPPED] = "–", [VERDICT_UNGRADED] = "?"};
    html_add(html, "<li><div class=check><b class=%s>%s</b><span>%s%s</span><span class=%s>%s</span></div>",
             verdict_name(check->verdict), signs[check->verdict], check->name,
             check->hidden ? " (hidden)" : "", verdict_name(check->verdict),
             prose_check_score(html->arena, check));
    if (!prose_explains(result, check) && !(withheld && check->withheld.message))
        return;
    html_add(html, "<div class=why>");
    add_explanation(html, &check->shown);
    if (withheld && check->withheld.message) {
        html_add(html, "<div class=withheld><p class=faint>Not shown to the student</p>");
        add_explanation(html, &check->withheld);
        html_add(html, "</div>");
    }
    html_add(html, "</div>");
}

static void add_diagnostic(const struct html *html, const struct diagnostic *diagnostic)
{
    html_add(html, "<div class=\"remark %s\"><p class=text><b>%s</b> %s</p>",
             diagnostic->warning ? "mild" : "grave", diagnostic->warning ? "warning" : "error",
             diagnostic->message);
    add_place(html, diagnostic->place, NULL);
    add_paragraph(html, "text", diagnostic->remedy);
    html_add(html, "</div>");
}

static void add_finding(const struct html *html, const struct finding *finding)
{
    html_add(html, "<div class=\"remark %s\"><p class=text><b>%s%s</b> %s",
             finding->advice ? "mild" : "grave", finding->advice ? "advice: " : "",
             finding_kind_name(finding->kind), finding->message);
    if (finding->count > 1)
        html_add(html, " <i class=faint>× %zu</i>", (size_t)finding->count);
    html_add(html, "</p>");
    add_place(html, finding->place, NULL);
    add_place(html, finding->other, finding->other_label);
    add_paragraph(html, "text", finding->remedy);
    html_add(html, "</div>");
}

void html_result(const struct html *html, const struct result *result, bool withheld)
{
    for (size_t i = 0; i < result->notes.count; i++)
        add_paragraph(html, "notice", result->notes.items[i]);
    if (result->reason)
        html_add(html, "<p class=notice>%s</p>", prose_reason(html->arena, result));
    for (size_t i = 0; i < result->diagnostic_count; i++)
        if (!result->diagnostics[i].warning)
            add_diagnostic(html, &result->diagnostics[i]);
    html_add(html, "<ul class=checks>");
    for (size_t i = 0; i < result->check_count; i++)
        add_check(html, result, &result->checks[i], withheld);
    html_add(html, "</ul>");
    for (size_t i = 0, shown = 0; i < result->finding_count && shown < MOST_FINDINGS; i++) {
        if (prose_is_shown(result, &result->findings[i]))
            continue;
        if (shown++ == 0)
            html_add(html, "<h3>Also found</h3>");
        add_finding(html, &result->findings[i]);
    }
    for (size_t i = 0; result->verdict == VERDICT_FAILED && i < result->diagnostic_count; i++)
        if (result->diagnostics[i].warning && result->diagnostics[i].remedy)
            add_diagnostic(html, &result->diagnostics[i]);
    html_add(html, "<p class=provenance>%s</p>\n", prose_provenance(html->arena, result));
}

struct remark {
    struct place place;
    const char *label, *text;
    bool mild;
};

struct remarks {
    struct remark *items;
    size_t count;
};

static void collect(struct arena *arena, struct remarks *remarks, struct remark remark)
{
    if (!remark.place.file || !remark.text)
        return;
    for (const struct remark *old = remarks->items; old && old < remarks->items + remarks->count; old++)
        if (old->place.line == remark.place.line && strstr(remark.text, old->text))
            return;
    *ARENA_PUSH(arena, remarks->items, remarks->count) = remark;
}

static struct remarks remarks_of(struct arena *arena, const struct result *result)
{
    struct remarks remarks = {0};
    for (size_t i = 0; i < result->finding_count && i < MOST_FINDINGS; i++) {
        const struct finding *finding = &result->findings[i];
        const char *kind = finding_kind_name(finding->kind);
        collect(arena, &remarks, (struct remark){finding->place, kind, finding->message, finding->advice});
        if (finding->other.line != finding->place.line)
            collect(arena, &remarks, (struct remark){finding->other, kind, finding->other_label, true});
    }
    for (size_t i = 0; i < result->diagnostic_count; i++) {
        const struct diagnostic *diagnostic = &result->diagnostics[i];
        collect(arena, &remarks,
                (struct remark){diagnostic->place, diagnostic->warning ? "warning" : "error",
                                diagnostic->message, diagnostic->warning});
    }
    for (size_t i = 0; i < result->check_count; i++) {
        const struct check_result *check = &result->checks[i];
        const struct explanation *explanation = check->withheld.message ? &check->withheld : &check->shown;
        if (check->verdict == VERDICT_FAILED && !check->same_cause)
            collect(arena, &remarks,
                    (struct remark){explanation->place, check->name, explanation->message, false});
    }
    return remarks;
}

static bool is_at(const struct remark *remark, const char *file, uint32_t line)
{
    return remark->place.line == line && strcmp(remark->place.file, file) == 0;
}

static void add_source(const struct html *html, const struct source_file *file, struct remarks remarks,
                       size_t *room)
{
    struct bytes rest = text_decode(html->arena, file->content), line;
    const char *encoding = text_to_utf8(html->arena, text_cut(rest, MOST_SOURCE_BYTES), NULL).encoding;
    size_t left_out = 0;
    html_add(html, "<h3>%s</h3><ol class=source>", file->name);
    for (uint32_t number = 1; bytes_next_line(&rest, &line); number++) {
        size_t first = 0;
        while (first < remarks.count && !is_at(&remarks.items[first], file->name, number))
            first++;
        bool remarked = first < remarks.count;
        if (*room == 0 && !remarked) {
            left_out++;
            continue;
        }
        line = text_cut(line, 2 * (size_t)LONGEST_LINE);
        size_t cost = line.size + strlen("<li value=100>");
        *room -= cost < *room ? cost : *room;
        const char *text =
            text_printable(html->arena, text_to_utf8(html->arena, line, encoding ? encoding : "UTF-8").text);
        html_add(html, remarked ? "<li class=marked value=%u>%s" : "<li value=%u>%s", number,
                 excerpt(html, text));
        for (const struct remark *remark = remarks.items + first;
             remarked && remark < remarks.items + remarks.count; remark++)
            if (is_at(remark, file->name, number))
                html_add(html, "<p class=\"remark %s\"><b>%s</b> %s</p>", remark->mild ? "mild" : "grave",
                         remark->label, remark->text);
    }
    html_add(html, "</ol>");
    if (left_out)
        html_add(html, "<p class=faint>%zu more lines are in sources/.</p>", left_out);
}

void html_sources(const struct html *html, const struct result *result, const struct submission *submission)
{
    struct remarks remarks = remarks_of(html->arena, result);
    size_t room = MOST_SOURCE_BYTES;
    for (size_t i = 0; !submission->refusal && i < submission->file_count; i++)
        add_source(html, &submission->files[i], remarks, &room);
}
