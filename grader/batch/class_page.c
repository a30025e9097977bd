// All of the page is markup; the scripts filter, sort and open it, and keep the marker's work. A table row's
// id is its number in the plan. Each distinct result is in a <noscript> that its rows point to: a browser
// leaves that as text, so the page opens without building thousands of listings.

#include "batch/class_page.h"

#include "base/file.h"
#include "base/text.h"
#include "batch/adjust.h"
#include "batch/class_overview.h"

enum {
    KEY_DIGITS = 16,
    ROWS_AT_FIRST = 300, // the script shows more on request
};

static const unsigned char style[] = {
#include "batch/class_page.css.inc"
    0};
static const unsigned char script[] = {
#include "batch/class_marking.js.inc"
#include "batch/class_page.js.inc"
    0};

struct class_page {
    const struct class_plan *plan;
    const struct mark *marks;
    struct overview **overviews;
};

struct class_page *class_page_new(struct arena *arena, const struct class_plan *plan)
{
    struct class_page *page = ARENA_NEW(arena, struct class_page);
    *page = (struct class_page){plan, NULL, ARENA_ARRAY(arena, struct overview *, plan->exercise_count)};
    for (size_t e = 0; e < plan->exercise_count; e++)
        page->overviews[e] = overview_new(arena, plan, e);
    return page;
}

void class_page_count(struct class_page *page, const struct plan_job *job, const struct result *result,
                      const struct submission *submission)
{
    overview_count(page->overviews[job->exercise], job, result, submission);
}

static const char *status_label(enum mark_status status)
{
    return status == MARK_FAILED ? "below full marks" : mark_status_name(status);
}

static void add_header(const struct html *html, const struct class_page *page)
{
    const struct class_plan *plan = page->plan;
    size_t counts[MARK_STATUS_COUNT] = {0}, students = 0;
    for (size_t i = 0; i < plan->student_count; i++) {
        students += plan->students[i].covered;
        for (size_t e = 0; e < plan->exercise_count; e++)
            counts[mark_of(plan, page->marks, i, e)->status] += plan->students[i].covered;
    }
    html_add(html, "<header class=top><div><h1>%s</h1><p class=faint>%zu student%s",
             path_name(plan->download), students, text_plural(students));
    if (students < plan->student_count)
        html_add(html, " of %zu, in a shard", plan->student_count);
    html_add(html, "%s%s%s%s · seed %u · for instructors only</p></div><div class=tiles>",
             plan->layout ? " · " : "", plan->layout, plan->due ? " · due " : "", plan->due, plan->seed);
    for (enum mark_status status = 0; status < MARK_STATUS_COUNT; status++)
        if (counts[status] || status != MARK_EXCUSED)
            html_add(html, "<button data-status=%s><b class=%s>%zu</b> %s</button>", mark_status_name(status),
                     !counts[status]         ? "faint"
                     : status == MARK_FAILED ? "partial"
                                             : mark_status_name(status),
                     counts[status], status_label(status));
    html_add(html, "</div></header>\n");
}

static void add_flags(const struct html *html, const struct class_page *page)
{
    const struct class_plan *plan = page->plan;
    size_t count = plan->warnings.count;
    for (size_t i = 0; i < plan->student_count * plan->exercise_count; i++)
        count += page->marks[i].flagged;
    if (count == 0)
        return;
    html_add(
        html,
        "<details class=\"card flags\" open><summary>To look at <span class=faint>%zu</span></summary><ul>",
        count);
    for (size_t i = 0; i < plan->warnings.count; i++)
        html_add(html, "<li>%s", plan->warnings.items[i]);
    for (size_t i = 0; i < plan->student_count; i++) {
        for (size_t e = 0; e < plan->exercise_count; e++) {
            const struct mark *mark = mark_of(plan, page->marks, i, e);
            if (!mark->flagged)
                continue;
            html_add(html, "<li>");
            add_row_link(html, plan, i, e);
            html_add(html, " <span class=faint>%s</span> %s\n",
                     plan->exercise_count > 1 ? plan->exercises[e].name : "",
                     strings_join(html->arena, mark->notes, " "));
        }
    }
    html_add(html, "</ul></details>\n");
}

static void add_adjustments(const struct html *html, struct adjustments adjustments)
{
    for (size_t i = 0; i < adjustments.count; i++) {
        const struct adjustment *given = &adjustments.items[i];
        html_add(html,
                 "<data data-check=\"%s\" data-points=\"%s\" data-file=\"%s\" data-line=\"%s\" "
                 "data-reason=\"%s\"></data>",
                 given->check, adjustment_points(html->arena, given), given->file,
                 given->line ? arena_printf(html->arena, "%u", given->line) : "", given->reason);
    }
}

static void add_row(const struct class_page *page, size_t student, size_t exercise, bool is_hidden,
                    struct buffer *out)
{
    const struct html html = {arena_new(), out};
    const struct class_plan *plan = page->plan;
    const struct plan_entry *entry = &plan->students[student].entries[exercise];
    const struct mark *mark = mark_of(plan, page->marks, student, exercise);
    double max_score = plan->exercises[exercise].max_score;
    const char *look =
        mark->status == MARK_FAILED && mark->score > 0 ? "partial" : mark_status_name(mark->status);
    html_add(&html, "<tr id=row-%zu data-file=\"%s\" data-person=\"%s\" data-status=%s%s",
             row_number(plan, student, exercise), entry->path, plan->people[student].id,
             mark_status_name(mark->status), is_hidden ? " hidden" : "");
    if (entry->record)
        html_add(&html, " data-result=r%s", arena_printf(html.arena, "%.*s", KEY_DIGITS, entry->record));
    if (mark_is_scored(mark))
        html_add(&html, " data-bin=%zu", overview_bin(mark->score, max_score));
    html_add(&html, "><td>");
    add_row_link(&html, plan, student, exercise);
    html_add(&html, "<td>%s<td class=%s>%s", plan->exercises[exercise].name, look,
             mark->awaits_marks ? "to be marked" : look);
    if (!mark_has_number(mark))
        html_add(&html, "<td data-order=-1>");
    else
        html_add(&html, "<td data-order=%g>%g / %g", max_score > 0 ? mark->score / max_score : 0, mark->score,
                 max_score);
    char *when = arena_printf(html.arena, "%.16s", entry->submitted_at ? entry->submitted_at : "");
    if (strchr(when, 'T'))
        *strchr(when, 'T') = ' ';
    html_add(&html, "<td>%s", when);
    if (entry->lateness == LATENESS_LATE)
        html_add(&html, " <b class=ungraded>late</b>");
    html_add(&html, "<td>%s", strings_join(html.arena, mark->notes, " "));
    add_adjustments(&html, entry->adjustments);
    html_add(&html, "\n");
    arena_free(html.arena);
}

static void add_table_head(const struct html *html, const struct class_plan *plan)
{
    static const char *const headings[] = {"Student", "Exercise", "Status", "Score", "Handed in", "Notes"};
    html_add(html, "<section class=card id=submissions><div class=controls><h2>Submissions</h2>"
                   "<input id=search type=search placeholder=\"Search\" aria-label=Search>"
                   "<select id=exercise aria-label=Exercise><option value=\"\">All exercises");
    for (size_t e = 0; e < plan->exercise_count; e++)
        html_add(html, "<option>%s", plan->exercises[e].name);
    html_add(html, "</select><select id=status aria-label=Status><option value=\"\">Any status");
    for (enum mark_status status = 0; status < MARK_STATUS_COUNT; status++)
        html_add(html, "<option value=%s>%s", mark_status_name(status), status_label(status));
    html_add(html, "</select><button id=clear hidden>Show all</button><output id=count "
                   "class=faint></output><button class=save>Save marks</button></div>\n"
                   "<div class=scroll><table id=grades><thead><tr>");
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        html_add(html, "<th><button>%s</button>", headings[i]);
    html_add(html, "<tbody>\n");
}

// What the marking form needs to know of each exercise's checks.
static void add_checks(const struct html *html, const struct class_plan *plan)
{
    html_add(html, "<div id=rubrics hidden>");
    for (const struct plan_exercise *exercise = plan->exercises;
         exercise < plan->exercises + plan->exercise_count; exercise++) {
        html_add(html, "<div data-name=\"%s\" data-points=%g>", exercise->name, exercise->max_score);
        for (size_t i = 0; i < exercise->check_count; i++)
            html_add(html, "<data data-name=\"%s\" data-points=%g data-manual=\"%s\"></data>",
                     exercise->checks[i].name, exercise->checks[i].points,
                     exercise->checks[i].manual ? "true" : "");
        html_add(html, "</div>");
    }
    html_add(html, "</div>\n");
}

static void add_dialog(const struct html *html)
{
    html_add(
        html,
        "<dialog id=detail aria-labelledby=who><header class=spread><div><h2 id=who></h2><p id=what "
        "class=faint></p></div>"
        "<div class=controls><p id=score></p><button id=previous title=\"Previous (←)\" "
        "aria-label=Previous>←</button>"
        "<button id=next title=\"Next (→)\" aria-label=Next>→</button><button class=save>Save marks</button>"
        "<button id=close autofocus>Close</button></div></header>"
        "<div class=pair><div id=left><p id=notes class=notice></p><section id=marking><h3>Your "
        "marks</h3><div id=fields></div>"
        "<div class=controls><select id=other aria-label=\"Mark another check\"></select>"
        "<input id=line inputmode=numeric placeholder=\"Comment on line…\" aria-label=\"Comment on "
        "line\"></div>"
        "<p id=fault class=failed role=alert></p>"
        "<p class=faint>Points are like 7, 70%%, +1 or EX. Enter moves on, ← and → turn pages, M starts "
        "marking, U finds the next to mark, "
        "L or a click on a line comments on it, and Ctrl-S saves. The student sees the "
        "comments.</p></section>"
        "<div id=result></div></div><div id=sources></div></div></dialog>\n");
}

void class_page_begin(struct class_page *page, const struct mark *marks, struct store_stream *stream)
{
    const struct class_plan *plan = page->plan;
    const struct html html = {arena_new(), &stream->pending};
    page->marks = marks;
    html_begin(&html, arena_printf(html.arena, "Grades: %s", path_name(plan->download)), (const char *)style,
               (const char *)script);
    html_add(&html, "<main>\n");
    add_header(&html, page);
    add_flags(&html, page);
    for (size_t e = 0; e < plan->exercise_count; e++) {
        overview_write(&html, page->overviews[e], marks);
        store_stream_flush(stream);
    }
    add_table_head(&html, plan);
    for (size_t i = 0, written = 0; i < plan->student_count; i++) {
        for (size_t e = 0; plan->students[i].covered && e < plan->exercise_count; e++)
            add_row(page, i, e, written++ >= ROWS_AT_FIRST, &stream->pending);
        store_stream_flush(stream);
    }
    html_add(&html,
             "</table></div><button id=more data-step=%u hidden>Show more</button></section>\n<p "
             "class=provenance>%s</p></main>\n",
             (unsigned)ROWS_AT_FIRST, plan->options);
    add_checks(&html, plan);
    add_dialog(&html);
    arena_free(html.arena);
}

void class_page_add_detail(struct arena *arena, const char *record, const struct result *result,
                           const struct submission *submission, struct buffer *out)
{
    const struct html html = {arena, out};
    html_add(&html, "<noscript hidden id=r%s><div>", arena_printf(arena, "%.*s", KEY_DIGITS, record));
    // Several students may share this, so the checks that each has a mark for are left to the form.
    struct result automatic = *result;
    automatic.checks = NULL;
    automatic.check_count = 0;
    for (size_t i = 0; i < result->check_count; i++)
        if (!result->checks[i].manual)
            *ARENA_PUSH(arena, automatic.checks, automatic.check_count) = result->checks[i];
    if (automatic.check_count < result->check_count)
        result_total(&automatic);
    html_result(&html, &automatic, true);
    html_add(&html, "</div><div>");
    html_sources(&html, result, submission);
    html_add(&html, "</div></noscript>\n");
}

void class_page_end(struct buffer *out)
{
    buffer_add_string(out, "</body>\n</html>\n");
}
