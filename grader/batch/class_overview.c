#include "batch/class_overview.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/shell.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

#define ROUNDING 1e-9

enum {
    MOST_BINS = 12, // and one more for full marks
    MOST_MISTAKES = 30,
    MOST_LEADERS = 20,
    LONGEST_SUMMARY = 240,
};

struct timing {
    const struct plan_job *job;
    double seconds, ratio;
};

struct check_count {
    const char *name;
    size_t order, failed, skipped;
    bool manual, estimated;
    struct timing *timings;
    size_t timing_count;
};

// Students who have something in common.
struct group {
    const char *heading, *check; // true of them all; `check` is NULL if it differs
    size_t *students;
    size_t count;
};

struct groups {
    struct map *by_key;
    struct group **items;
    size_t count;
};

struct overview {
    struct arena *arena;
    const struct class_plan *plan;
    size_t exercise, graded;
    struct check_count *checks;
    size_t check_count;
    struct groups mistakes, copies;
};

struct overview *overview_new(struct arena *arena, const struct class_plan *plan, size_t exercise)
{
    struct overview *overview = ARENA_NEW(arena, struct overview);
    *overview = (struct overview){arena, plan, exercise, .mistakes.by_key = map_new(arena),
                                  .copies.by_key = map_new(arena)};
    return overview;
}

static struct group *join_group(struct arena *arena, struct groups *groups, struct hash *key,
                                const struct plan_job *job)
{
    void **slot = map_slot(groups->by_key, bytes_of(hash_finish(key, arena)));
    if (!*slot)
        *slot = *ARENA_PUSH(arena, groups->items, groups->count) = ARENA_NEW(arena, struct group);
    struct group *group = *slot;
    for (size_t i = 0; i < job->student_count; i++)
        *ARENA_PUSH(arena, group->students, group->count) = job->students[i];
    return group;
}

// Of two texts with as many spaces: one with "…" for each word that differs.
static const char *in_common(struct arena *arena, const char *heading, const char *text)
{
    struct buffer common = {0};
    for (bool has_more = true; has_more;) {
        struct bytes own = {heading, strcspn(heading, " ")}, word = {text, strcspn(text, " ")};
        struct bytes kept = bytes_equal(own, word) ? word : bytes_of("…");
        has_more = text[word.size] == ' ';
        buffer_printf(&common, "%.*s%s", (int)kept.size, kept.data, has_more ? " " : "");
        heading += own.size + has_more;
        text += word.size + has_more;
    }
    return buffer_take(&common, arena).data;
}

static void count_mistake(struct overview *overview, const struct plan_job *job, const struct result *result,
                          const struct check_result *check, const char *check_name)
{
    struct arena *arena = overview->arena;
    const char *message = check->withheld.message ? check->withheld.message : check->shown.message;
    for (size_t i = result->diagnostic_count; i-- > 0;) {
        if (!result->diagnostics[i].warning) {
            check_name = "It does not compile";
            message = result->diagnostics[i].message;
        }
    }
    struct bytes rest = bytes_of(message ? message : check_name), line = rest;
    bytes_next_line(&rest, &line);
    const char *summary = text_excerpt(arena, line, LONGEST_SUMMARY);
    struct hash key;
    hash_start(&key);
    hash_string(&key, check->mistake ? check->mistake : check_name);
    for (const char *space = summary; (space = strchr(space, ' ')); space++)
        hash_number(&key, 0); // sentences of one pattern have as many words
    struct group *group = join_group(arena, &overview->mistakes, &key, job);
    group->check =
        !group->heading || (group->check && strcmp(group->check, check_name) == 0) ? check_name : NULL;
    group->heading = group->heading ? in_common(arena, group->heading, summary) : summary;
}

void overview_count(struct overview *overview, const struct plan_job *job, const struct result *result,
                    const struct submission *submission)
{
    struct arena *arena = overview->arena;
    bool has_failed = false, is_graded = false;
    for (size_t i = 0; i < result->check_count; i++) {
        const struct check_result *check = &result->checks[i];
        if (i == overview->check_count)
            *ARENA_PUSH(arena, overview->checks, overview->check_count) =
                (struct check_count){arena_strdup(arena, check->name), i, .manual = check->manual};
        struct check_count *count = &overview->checks[i];
        is_graded |= check->verdict != VERDICT_UNGRADED;
        count->skipped += check->verdict == VERDICT_SKIPPED && !check->deferred ? job->student_count : 0;
        count->failed += check->verdict == VERDICT_FAILED ? job->student_count : 0;
        if (check->speed.seconds > 0 && check->speed.solution_seconds > 0) {
            count->estimated = check->speed.estimated;
            *ARENA_PUSH(arena, count->timings, count->timing_count) = (struct timing){
                job, check->speed.seconds, check->speed.seconds / check->speed.solution_seconds};
        }
        // Later failures are mostly the first one's doing.
        if (check->verdict == VERDICT_FAILED && !has_failed)
            count_mistake(overview, job, result, check, count->name);
        has_failed |= check->verdict == VERDICT_FAILED;
    }
    overview->graded += is_graded ? job->student_count : 0;
    struct hash key;
    hash_start(&key);
    for (size_t i = 0; i < submission->file_count; i++)
        hash_bytes(&key, submission->files[i].content);
    if (!submission->refusal)
        join_group(arena, &overview->copies, &key, job);
}

// The narrowest round width that makes few enough bars.
static double bin_width(double max_score)
{
    static const double steps[] = {1, 2, 5, 10};
    double scale = max_score > 0 ? pow(10, floor(log10(max_score / MOST_BINS))) : 1, width = scale;
    for (size_t i = 0; i < COUNT_OF(steps) && width * MOST_BINS < max_score - ROUNDING; i++)
        width = steps[i] * scale;
    return max_score >= 2 && max_score == floor(max_score) ? fmax(width, 1) : width;
}

size_t overview_bin(double score, double max_score)
{
    double width = bin_width(max_score);
    return (size_t)(score >= max_score - ROUNDING ? ceil(max_score / width - ROUNDING)
                                                  : score / width + ROUNDING);
}

static int compare_scores(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// "4" or "4–5" where all scores are whole, and else "4–<6".
static void add_range(const struct html *html, double from, double to, bool are_whole)
{
    html_add(html, "%g", from);
    if (!are_whole)
        html_add(html, "–<br>&lt;%g", to);
    else if (ceil(to) - 1 > from)
        html_add(html, "–<wbr>%g", ceil(to) - 1);
}

static void add_distribution(const struct html *html, const struct overview *overview,
                             const struct mark *marks)
{
    const struct class_plan *plan = overview->plan;
    double max_score = plan->exercises[overview->exercise].max_score, width = bin_width(max_score), sum = 0;
    double *scores = ARENA_ARRAY(html->arena, double, plan->student_count);
    size_t tallest = 1, count = 0, last = overview_bin(max_score, max_score),
           *bins = ARENA_ARRAY(html->arena, size_t, last + 1);
    bool are_whole = width >= 1;
    for (size_t i = 0; i < plan->student_count; i++) {
        const struct mark *mark = mark_of(plan, marks, i, overview->exercise);
        if (!plan->students[i].covered || !mark_is_scored(mark))
            continue;
        size_t height = ++bins[overview_bin(mark->score, max_score)];
        tallest = height > tallest ? height : tallest;
        sum += scores[count++] = mark->score;
        are_whole &= mark->score >= max_score || fabs(mark->score - round(mark->score)) < ROUNDING;
    }
    qsort(scores, count, sizeof *scores, compare_scores);
    html_add(html, "<div><h3>Scores");
    if (count)
        html_add(html, " <span class=faint>mean %g, median %g, of %zu graded</span>",
                 round(10 * sum / (double)count) / 10, (scores[count / 2] + scores[(count - 1) / 2]) / 2,
                 count);
    html_add(html, "</h3><div class=histogram>");
    for (size_t bin = 0; bin <= last; bin++) {
        html_add(html, "<button data-bin=%zu data-exercise=\"%s\"><span>", bin,
                 plan->exercises[overview->exercise].name);
        if (bins[bin])
            html_add(html, "%zu<i style=--share:%g></i>", bins[bin], (double)bins[bin] / (double)tallest);
        html_add(html, "</span><small>");
        if (bin < last)
            add_range(html, width * (double)bin, fmin(width * (double)(bin + 1), max_score), are_whole);
        else
            html_add(html, "%g%s", max_score, count && scores[count - 1] > max_score + ROUNDING ? "+" : "");
        html_add(html, "</small></button>");
    }
    html_add(html, "</div></div>\n");
}

static int compare_checks(const void *first, const void *second)
{
    const struct check_count *a = first, *b = second;
    return a->failed != b->failed ? (a->failed > b->failed ? -1 : 1)
                                  : (a->order > b->order) - (a->order < b->order);
}

static void add_failed_checks(const struct html *html, const struct overview *overview)
{
    if (overview->check_count)
        qsort(overview->checks, overview->check_count, sizeof *overview->checks, compare_checks);
    html_add(html, "<div><h3>Checks most often failed</h3><ul class=bars>");
    double graded = overview->graded ? (double)overview->graded : 1;
    for (const struct check_count *check = overview->checks;
         check && check < overview->checks + overview->check_count; check++) {
        if (check->manual)
            continue;
        html_add(html, "<li><div class=spread><span>%s</span><span><b>%zu</b> failed", check->name,
                 check->failed);
        if (check->skipped)
            html_add(html, "<span class=faint>, %zu skipped</span>", check->skipped);
        html_add(html, "</span></div><div class=bar><i style=--share:%g></i><i style=--share:%g></i></div>",
                 (double)check->failed / graded, (double)check->skipped / graded);
    }
    html_add(html, "</ul></div>\n");
}

static int compare_students(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static int compare_groups(const void *first, const void *second)
{
    const struct group *a = *(struct group *const *)first, *b = *(struct group *const *)second;
    return a->count != b->count ? (a->count > b->count ? -1 : 1) : compare_students(a->students, b->students);
}

static void add_groups(const struct html *html, const struct overview *overview, const char *kind,
                       struct groups groups, size_t most)
{
    for (size_t i = 0; i < groups.count; i++)
        qsort(groups.items[i]->students, groups.items[i]->count, sizeof(size_t), compare_students);
    qsort(groups.items, groups.count, sizeof *groups.items, compare_groups);
    html_add(html, "<div class=groups>");
    for (size_t i = 0; i < groups.count && i < most; i++) {
        const struct group *group = groups.items[i];
        html_add(html, "<details class=%s><summary><b>%zu</b><span>%s<small>%s</small></span></summary><p>",
                 kind, group->count, group->heading, group->check);
        for (size_t at = 0; at < group->count; at++)
            add_row_link(html, overview->plan, group->students[at], overview->exercise);
        html_add(html, "</p></details>\n");
    }
    html_add(html, "</div>");
    if (groups.count > most)
        html_add(html, "<p class=faint>and %zu rarer ones</p>", groups.count - most);
}

// A group's members share one file, which is no copy.
static void add_copies(const struct html *html, const struct overview *overview)
{
    const struct class_plan *plan = overview->plan;
    struct groups copies = {0};
    for (size_t i = 0; i < overview->copies.count; i++) {
        struct group *group = overview->copies.items[i];
        const struct plan_entry *first = &plan->students[group->students[0]].entries[overview->exercise];
        bool is_one_file = true;
        for (size_t at = 1; at < group->count; at++)
            is_one_file &=
                bytes_equal(bytes_of(first->path),
                            bytes_of(plan->students[group->students[at]].entries[overview->exercise].path));
        group->heading =
            first->is_starter ? "handed in the untouched starter" : "handed in byte-identical files";
        if (!is_one_file)
            *ARENA_PUSH(html->arena, copies.items, copies.count) = group;
    }
    if (copies.count) {
        html_add(html, "<h3>Identical submissions</h3>");
        add_groups(html, overview, "copies", copies, copies.count);
    }
    const char *name = shell_quote(html->arena, plan->exercises[overview->exercise].name);
    html_add(html,
             "<details class=tools><summary class=faint>Commands for JPlag and Dolos, to run in this "
             "folder</summary><pre class=quote>"
             "java -jar jplag.jar --language cpp --suffixes .cu,.cuh,.h,.hpp,.cpp sources/%s\n"
             "find sources/%s -name '*.cu' -exec dolos run --language cpp {} +</pre></details>",
             name, name);
}

static int compare_timings(const void *first, const void *second)
{
    const struct timing *a = first, *b = second;
    return a->ratio != b->ratio ? (a->ratio > b->ratio ? 1 : -1)
                                : compare_students(a->job->students, b->job->students);
}

static void add_leaderboard(const struct html *html, const struct overview *overview,
                            const struct check_count *check)
{
    qsort(check->timings, check->timing_count, sizeof *check->timings, compare_timings);
    html_add(html,
             "<h3>Leaderboard <span class=faint>%s, %s</span></h3><table "
             "class=leaders><thead><tr><th><th>Student<th>%s<th>Times the solution's<tbody>",
             check->name, check->estimated ? "by the estimate" : "as measured",
             check->estimated ? "Estimated time" : "Time");
    for (size_t i = 0, place = 0, shown = 0; i < check->timing_count && shown < MOST_LEADERS; i++) {
        const struct timing *timing = &check->timings[i];
        place = i && timing->ratio == timing[-1].ratio ? place : shown + 1;
        for (size_t at = 0; at < timing->job->student_count && shown < MOST_LEADERS; at++, shown++) {
            html_add(html, "<tr><td>%zu<td>", place);
            add_row_link(html, overview->plan, timing->job->students[at], overview->exercise);
            html_add(html, "<td>%s<td>%s\n", arena_printf(html->arena, "%.4g ms", 1e3 * timing->seconds),
                     arena_printf(html->arena, "%.2f", timing->ratio));
        }
    }
    html_add(html, "</table>");
}

void overview_write(const struct html *html, struct overview *overview, const struct mark *marks)
{
    const struct plan_exercise *about = &overview->plan->exercises[overview->exercise];
    html_add(html, "<details class=card %s><summary>%s <span class=faint>%s</span></summary><div class=pair>",
             overview->plan->exercise_count <= 3 || overview->exercise == 0 ? "open" : "", about->name,
             strcmp(about->title, about->name) ? about->title : "");
    add_distribution(html, overview, marks);
    add_failed_checks(html, overview);
    html_add(html, "</div>");
    if (overview->mistakes.count) {
        html_add(html,
                 "<h3>Students with the same mistake <span class=faint>each under their first</span></h3>");
        add_groups(html, overview, "mistake", overview->mistakes, MOST_MISTAKES);
    }
    for (size_t i = 0; i < overview->check_count; i++)
        if (overview->checks[i].timing_count)
            add_leaderboard(html, overview, &overview->checks[i]);
    add_copies(html, overview);
    html_add(html, "</details>\n");
}
