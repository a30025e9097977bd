// All of the page is markup; the script only filters, sorts and opens it. A table row's id is its number in
// the plan, and each distinct result is a <template> that the rows which share it point to.

#include "batch/class_page.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "report/html_parts.h"

#include <math.h>
#include <stdlib.h>

enum {
    BINS = 10, // and one more for full marks
    MOST_MISTAKES = 30,
    LONGEST_SUMMARY = 240,
    KEY_DIGITS = 16,
};

static const unsigned char style[] = {
#include "batch/class_page.css.inc"
    0};
static const unsigned char script[] = {
#include "batch/class_page.js.inc"
    0};

struct check_count {
    const char *name;
    size_t order, failed, skipped;
};

struct mistake {
    const char *key, *check, *summary;
    const struct plan_job *job;
};

struct mistake_group {
    const struct mistake *first;
    size_t count, students;
};

struct exercise_counts {
    struct check_count *checks;
    size_t check_count, graded;
    struct mistake *mistakes;
    size_t mistake_count;
};

struct class_page {
    struct arena *arena;
    const struct class_plan *plan;
    const struct mark *marks;
    struct exercise_counts *counts;
};

struct class_page *class_page_new(struct arena *arena, const struct class_plan *plan)
{
    struct class_page *page = ARENA_NEW(arena, struct class_page);
    *page = (struct class_page){arena, plan, NULL,
                                ARENA_ARRAY(arena, struct exercise_counts, plan->exercise_count)};
    return page;
}

static struct mistake mistake_of(struct arena *arena, const struct plan_job *job, const struct result *result,
                                 const struct check_result *check, const char *check_name)
{
    const char *message = check->withheld.message ? check->withheld.message : check->shown.message;
    if (result->diagnostic_count && !result->diagnostics[0].warning) {
        check_name = "It does not compile";
        message = result->diagnostics[0].message;
    }
    struct bytes rest = bytes_of(message), line = rest;
    bytes_next_line(&rest, &line);
    struct hash hash;
    hash_start(&hash);
    hash_string(&hash, check_name);
    hash_string(&hash, check->mistake ? check->mistake : message);
    return (struct mistake){hash_finish(&hash, arena), check_name, text_excerpt(arena, line, LONGEST_SUMMARY),
                            job};
}

void class_page_count(struct class_page *page, const struct plan_job *job, const struct result *result)
{
    struct exercise_counts *counts = &page->counts[job->exercise];
    counts->graded += result->verdict == VERDICT_UNGRADED ? 0 : job->student_count;
    for (size_t i = 0; i < result->check_count; i++) {
        const struct check_result *check = &result->checks[i];
        if (i == counts->check_count)
            *ARENA_PUSH(page->arena, counts->checks, counts->check_count) =
                (struct check_count){arena_strdup(page->arena, check->name), i, 0, 0};
        counts->checks[i].skipped +=
            check->verdict == VERDICT_SKIPPED && !check->deferred ? job->student_count : 0;
        if (check->verdict != VERDICT_FAILED)
            continue;
        counts->checks[i].failed += job->student_count;
        if (!check->same_cause)
            *ARENA_PUSH(page->arena, counts->mistakes, counts->mistake_count) =
                mistake_of(page->arena, job, result, check, counts->checks[i].name);
    }
}

static size_t row_number(const struct class_plan *plan, size_t student, size_t exercise)
{
    return student * plan->exercise_count + exercise;
}

static void add_link(const struct html *html, const struct class_plan *plan, size_t student, size_t exercise)
{
    html_add(html, "<a href=#%zu>%s</a>", row_number(plan, student, exercise), plan->people[student].name);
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
        html_add(html, "<button data-status=%s><b class=%s>%zu</b> %s</button>", mark_status_name(status),
                 counts[status] ? mark_status_name(status) : "faint", counts[status],
                 mark_status_name(status));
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
            add_link(html, plan, i, e);
            html_add(html, " <span class=faint>%s</span> %s\n",
                     plan->exercise_count > 1 ? plan->exercises[e].name : "",
                     strings_join(html->arena, mark->notes, " "));
        }
    }
    html_add(html, "</ul></details>\n");
}

// A bin for each point where that makes few enough, and else for each tenth. The last is for full marks.
static size_t last_bin(double max_score)
{
    return max_score >= 1 && max_score <= BINS && max_score == floor(max_score) ? (size_t)max_score : BINS;
}

static size_t bin_of(double score, double max_score)
{
    size_t last = last_bin(max_score);
    return score >= max_score - 1e-9 ? last : (size_t)(score / max_score * (double)last + 1e-9);
}

static int compare_scores(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void add_distribution(const struct html *html, const struct class_page *page, size_t exercise)
{
    const struct class_plan *plan = page->plan;
    double max_score = plan->exercises[exercise].max_score, sum = 0;
    double *scores = ARENA_ARRAY(html->arena, double, plan->student_count);
    size_t bins[BINS + 1] = {0}, tallest = 1, count = 0, last = last_bin(max_score);
    for (size_t i = 0; i < plan->student_count; i++) {
        const struct mark *mark = mark_of(plan, page->marks, i, exercise);
        if (!plan->students[i].covered || mark->status > MARK_FAILED)
            continue;
        size_t height = ++bins[bin_of(mark->score, max_score)];
        tallest = height > tallest ? height : tallest;
        sum += scores[count++] = mark->score;
    }
    qsort(scores, count, sizeof *scores, compare_scores);
    html_add(html, "<div><h3>Scores");
    if (count)
        html_add(html, " <span class=faint>mean %g, median %g, of %zu graded</span>",
                 round(10 * sum / (double)count) / 10, (scores[count / 2] + scores[(count - 1) / 2]) / 2,
                 count);
    html_add(html, "</h3><div class=histogram>");
    for (size_t bin = 0; bin <= last; bin++) {
        double from = round(100 * max_score * (double)bin / (double)last) / 100;
        html_add(html, "<button data-bin=%zu data-exercise=\"%s\" title=\"%zu with %g points%s\"><span>", bin,
                 plan->exercises[exercise].name, bins[bin], from, bin < last ? " or a little more" : "");
        if (bins[bin])
            html_add(html, "%zu<i style=--share:%g></i>", bins[bin], (double)bins[bin] / (double)tallest);
        html_add(html, "</span><small>%g</small></button>", from);
    }
    html_add(html, "</div></div>\n");
}

static int compare_checks(const void *first, const void *second)
{
    const struct check_count *a = first, *b = second;
    return a->failed != b->failed ? (a->failed > b->failed ? -1 : 1)
                                  : (a->order > b->order) - (a->order < b->order);
}

static void add_failed_checks(const struct html *html, const struct exercise_counts *counts)
{
    if (counts->check_count)
        qsort(counts->checks, counts->check_count, sizeof *counts->checks, compare_checks);
    html_add(html, "<div><h3>Checks most often failed</h3><ul class=bars>");
    double graded = counts->graded ? (double)counts->graded : 1;
    for (const struct check_count *check = counts->checks;
         check && check < counts->checks + counts->check_count; check++) {
        html_add(html, "<li><div class=spread><span>%s</span><span><b>%zu</b> failed", check->name,
                 check->failed);
        if (check->skipped)
            html_add(html, "<span class=faint>, %zu skipped</span>", check->skipped);
        html_add(html, "</span></div><div class=bar><i style=--share:%g></i><i style=--share:%g></i></div>",
                 (double)check->failed / graded, (double)check->skipped / graded);
    }
    html_add(html, "</ul></div>\n");
}

static int compare_mistakes(const void *first, const void *second)
{
    const struct mistake *a = first, *b = second;
    int order = strcmp(a->key, b->key);
    return order ? order : (*a->job->students > *b->job->students) - (*a->job->students < *b->job->students);
}

static int compare_groups(const void *first, const void *second)
{
    const struct mistake_group *a = first, *b = second;
    return a->students != b->students ? (a->students > b->students ? -1 : 1)
                                      : compare_mistakes(a->first, b->first);
}

static int compare_students(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static void add_group(const struct html *html, const struct class_plan *plan,
                      const struct mistake_group *group)
{
    html_add(html, "<details class=mistake><summary><b>%zu</b><span>%s<small>%s</small></span></summary><p>",
             group->students, group->first->summary, group->first->check);
    size_t *students = ARENA_ARRAY(html->arena, size_t, group->students), count = 0;
    for (const struct mistake *mistake = group->first; mistake < group->first + group->count; mistake++)
        for (size_t i = 0; i < mistake->job->student_count; i++)
            students[count++] = mistake->job->students[i];
    qsort(students, count, sizeof *students, compare_students);
    for (size_t i = 0; i < count; i++)
        add_link(html, plan, students[i], group->first->job->exercise);
    html_add(html, "</p></details>\n");
}

static void add_mistakes(const struct html *html, const struct class_plan *plan,
                         struct exercise_counts *counts)
{
    if (counts->mistake_count == 0)
        return;
    qsort(counts->mistakes, counts->mistake_count, sizeof *counts->mistakes, compare_mistakes);
    struct mistake_group *groups = ARENA_ARRAY(html->arena, struct mistake_group, counts->mistake_count);
    size_t count = 0, kept = 0;
    for (size_t i = 0; i < counts->mistake_count; i++) {
        struct mistake mistake = counts->mistakes[i];
        if (kept && compare_mistakes(&counts->mistakes[kept - 1], &mistake) == 0)
            continue;
        counts->mistakes[kept] = mistake;
        if (count == 0 || strcmp(groups[count - 1].first->key, mistake.key) != 0)
            groups[count++].first = &counts->mistakes[kept];
        groups[count - 1].count++;
        groups[count - 1].students += mistake.job->student_count;
        kept++;
    }
    qsort(groups, count, sizeof *groups, compare_groups);
    html_add(html, "<h3>Students with the same mistake</h3><div class=mistakes>");
    for (size_t i = 0; i < count && i < MOST_MISTAKES; i++)
        add_group(html, plan, &groups[i]);
    html_add(html, "</div>");
    if (count > MOST_MISTAKES)
        html_add(html, "<p class=faint>and %zu rarer mistakes</p>", count - MOST_MISTAKES);
}

static void add_exercise(const struct html *html, const struct class_page *page, size_t exercise)
{
    const struct plan_exercise *about = &page->plan->exercises[exercise];
    html_add(html, "<details class=card %s><summary>%s <span class=faint>%s</span></summary><div class=pair>",
             page->plan->exercise_count <= 3 || exercise == 0 ? "open" : "", about->name,
             strcmp(about->title, about->name) ? about->title : "");
    add_distribution(html, page, exercise);
    add_failed_checks(html, &page->counts[exercise]);
    html_add(html, "</div>");
    add_mistakes(html, page->plan, &page->counts[exercise]);
    html_add(html, "</details>\n");
}

static void add_row(const struct class_page *page, size_t student, size_t exercise, struct buffer *out)
{
    const struct html html = {arena_new(), out};
    const struct class_plan *plan = page->plan;
    const struct plan_entry *entry = &plan->students[student].entries[exercise];
    const struct mark *mark = mark_of(plan, page->marks, student, exercise);
    double max_score = plan->exercises[exercise].max_score;
    html_add(&html, "<tr id=row-%zu data-file=\"%s\" data-person=\"%s\"", row_number(plan, student, exercise),
             entry->path, plan->people[student].id);
    if (entry->record)
        html_add(&html, " data-result=r%s", arena_printf(html.arena, "%.*s", KEY_DIGITS, entry->record));
    if (mark->status <= MARK_FAILED)
        html_add(&html, " data-bin=%zu", bin_of(mark->score, max_score));
    html_add(&html, "><td>");
    add_link(&html, plan, student, exercise);
    html_add(&html, "<td>%s<td class=%s>%s", plan->exercises[exercise].name, mark_status_name(mark->status),
             mark_status_name(mark->status));
    if (mark->status == MARK_UNGRADED)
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
    html_add(&html, "<td>%s\n", strings_join(html.arena, mark->notes, " "));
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
        html_add(html, "<option>%s", mark_status_name(status));
    html_add(
        html,
        "</select><button id=clear hidden>Show all</button><output id=count class=faint></output></div>\n"
        "<div class=scroll><table id=grades><thead><tr>");
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        html_add(html, "<th><button>%s</button>", headings[i]);
    html_add(html, "<tbody>\n");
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
        add_exercise(&html, page, e);
        store_stream_flush(stream);
    }
    add_table_head(&html, plan);
    for (size_t i = 0; i < plan->student_count; i++) {
        for (size_t e = 0; plan->students[i].covered && e < plan->exercise_count; e++)
            add_row(page, i, e, &stream->pending);
        store_stream_flush(stream);
    }
    html_add(&html,
             "</table></div></section>\n<p class=provenance>%s</p></main>\n"
             "<dialog id=detail aria-labelledby=who><header class=spread><div><h2 id=who></h2><p id=what "
             "class=faint></p></div>"
             "<div class=controls><p id=score></p><button id=previous title=\"Previous (←)\" "
             "aria-label=Previous>←</button>"
             "<button id=next title=\"Next (→)\" aria-label=Next>→</button><button id=close "
             "autofocus>Close</button></div></header>"
             "<p id=notes class=notice></p><div id=result class=pair></div></dialog>\n",
             plan->options);
    arena_free(html.arena);
}

void class_page_add_detail(struct arena *arena, const char *record, const struct result *result,
                           const struct submission *submission, struct buffer *out)
{
    const struct html html = {arena, out};
    html_add(&html, "<template id=r%s><div>", arena_printf(arena, "%.*s", KEY_DIGITS, record));
    html_result(&html, result, true);
    html_add(&html, "</div><div>");
    html_sources(&html, result, submission);
    html_add(&html, "</div></template>\n");
}

void class_page_end(struct buffer *out)
{
    buffer_add_string(out, "</body>\n</html>\n");
}
