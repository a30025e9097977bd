#include "batch/mark.h"

#include "base/text.h"
#include "batch/adjust.h"
#include "batch/table.h"

#include <math.h>

#define ROUNDING 1e-9

const char *mark_status_name(enum mark_status status)
{
    static const char *const names[MARK_STATUS_COUNT] = {"passed", "failed", "ungraded", "missing",
                                                         "excused"};
    return names[status];
}

struct marker {
    struct arena *arena;
    const struct plan_exercise *exercise;
    const struct plan_entry *entry;
    struct mark mark;
};

static void note(struct marker *marker, const char *format, ...) PRINTF_LIKE(2);
static void note(struct marker *marker, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_add(marker->arena, &marker->mark.notes, arena_vprintf(marker->arena, format, arguments));
    va_end(arguments);
}

static const char *number(const struct marker *marker, double value)
{
    return table_format_number(marker->arena, value);
}

static const char *sentence(struct arena *arena, const char *text)
{
    return arena_printf(arena, "%s%s", text, *text && strchr(".!?", text[strlen(text) - 1]) ? "" : ".");
}

// ": REASON." or "."
static const char *because(struct arena *arena, const struct adjustment *adjustment)
{
    return arena_printf(arena, "%s%s", *adjustment->reason ? ": " : "", sentence(arena, adjustment->reason));
}

static double adjusted(const struct adjustment *adjustment, double score, double most)
{
    double points = adjustment->is_percentage ? adjustment->points * most / 100 : adjustment->points;
    return fmax(0, points + (adjustment->kind == ADJUST_ADD ? score : 0));
}

// Gives what it adds to the score where there is no result to take it.
static double mark_check(struct marker *marker, const struct adjustment *adjustment, struct result *result)
{
    struct arena *arena = marker->arena;
    const struct plan_check *planned = adjustment_check(marker->exercise, adjustment->check);
    size_t at = 0;
    while (result && at < result->check_count && strcmp(result->checks[at].name, adjustment->check) != 0)
        at++;
    const struct check_result *check = result && at < result->check_count ? &result->checks[at] : NULL;
    // A manual check starts from nothing, so a spreadsheet that drops a plus sign changes no mark.
    if (adjustment->kind == ADJUST_ADD && check && check->verdict == VERDICT_UNGRADED &&
        !(planned->manual && adjustment->points >= 0)) {
        note(marker, "The instructor's change of %s to '%s' waits for its score%s",
             adjustment_points(arena, adjustment), planned->name, because(arena, adjustment));
        return 0;
    }
    double points = fmin(planned->points, adjusted(adjustment, check ? check->score : 0, planned->points));
    note(marker, "The instructor gave '%s' %s of %s%s", planned->name, number(marker, points),
         number(marker, planned->points), because(arena, adjustment));
    marker->mark.is_by_hand = true;
    if (check) {
        struct check_result before = *check;
        result_mark(arena, result, at, points, NULL);
        if (before.verdict == VERDICT_FAILED &&
            check->verdict == VERDICT_FAILED) // it is still wrong in that way
            result->checks[at].shown = before.shown;
    }
    return result ? 0 : points;
}

static bool is_settled_by_hand(const struct plan_entry *entry)
{
    for (size_t i = 0; i < entry->adjustments.count; i++) {
        const struct adjustment *given = &entry->adjustments.items[i];
        if (!given->check && (given->kind == ADJUST_SET || given->kind == ADJUST_EXCUSE))
            return true;
    }
    return false;
}

static void take_result(struct marker *marker, const struct result *result)
{
    struct mark *mark = &marker->mark;
    if (result->verdict != VERDICT_UNGRADED && !result->incomplete) {
        mark->status = result->verdict == VERDICT_PASSED ? MARK_PASSED : MARK_FAILED;
        mark->score = result->score;
        return;
    }
    struct strings open = {0};
    for (size_t i = 0; i < result->check_count; i++)
        if (result->checks[i].verdict == VERDICT_UNGRADED)
            strings_add(marker->arena, &open, arena_printf(marker->arena, "'%s'", result->checks[i].name));
    mark->awaits_marks = result_awaits_only_marks(result);
    if ((mark->awaits_marks || open.count < result->check_count) && !is_settled_by_hand(marker->entry))
        note(marker, "It has %s of %s points so far; %s %s.", number(marker, result->score),
             number(marker, marker->exercise->max_score), strings_join(marker->arena, open, ", "),
             mark->awaits_marks ? "must still be marked by hand" : "could not be graded");
}

static double penalty_of(const struct class_plan *plan, const struct plan_exercise *exercise,
                         const struct plan_entry *entry)
{
    return entry->days_late * plan->late_penalty * exercise->max_score;
}

static void take_penalty(struct marker *marker, const struct class_plan *plan)
{
    const struct plan_entry *entry = marker->entry;
    double before = marker->mark.score, penalty = penalty_of(plan, marker->exercise, entry);
    marker->mark.score = fmax(0, before - penalty);
    note(marker, "Late by %u day%s%s%s, at %s%% of %s points a day: %s - %s %s %s.", entry->days_late,
         text_plural(entry->days_late), entry->due ? " after " : "", entry->due ? entry->due : "",
         number(marker, 100 * plan->late_penalty), number(marker, marker->exercise->max_score),
         number(marker, before), number(marker, penalty), penalty > before + ROUNDING ? "leaves" : "=",
         number(marker, marker->mark.score));
}

static void set_score(struct marker *marker, double score)
{
    struct mark *mark = &marker->mark;
    bool stays_passed = mark->status == MARK_PASSED && score >= mark->score; // in spite of a late penalty
    mark->score = score;
    if (stays_passed || score >= marker->exercise->max_score - ROUNDING)
        mark->status = MARK_PASSED;
    else if (mark->status != MARK_MISSING || score > 0)
        mark->status = MARK_FAILED;
}

static void adjust_whole(struct marker *marker, const struct adjustment *adjustment)
{
    struct arena *arena = marker->arena;
    struct mark *mark = &marker->mark;
    if (adjustment->kind == ADJUST_ADD && !mark_has_number(mark)) {
        note(marker, "The instructor's change of %s waits for a score%s",
             adjustment_points(arena, adjustment), because(arena, adjustment));
        return;
    }
    mark->is_by_hand = true;
    mark->awaits_marks = false;
    if (adjustment->kind == ADJUST_EXCUSE) {
        note(marker, "Excused by the instructor%s", because(arena, adjustment));
        *mark = (struct mark){MARK_EXCUSED, .notes = mark->notes, .is_by_hand = true};
        return;
    }
    double score = adjusted(adjustment, mark->score, marker->exercise->max_score);
    note(marker, "The instructor adjusted the score%s to %s%s",
         mark_has_number(mark) ? arena_printf(arena, " from %s", number(marker, mark->score)) : "",
         number(marker, score), because(arena, adjustment));
    // Spreadsheets drop a plus sign on saving, which would turn a bonus into a low score.
    if (adjustment->kind == ADJUST_SET)
        mark->flagged = score > 0 && score < mark->score;
    set_score(marker, score);
}

static void add_comment(struct marker *marker, const struct adjustment *adjustment)
{
    struct arena *arena = marker->arena;
    const char *subject = adjustment->line    ? arena_printf(arena, " on line %u%s%s", adjustment->line,
                                                          adjustment->file ? " of " : "",
                                                          adjustment->file ? adjustment->file : "")
                          : adjustment->check ? arena_printf(arena, " on '%s'", adjustment->check)
                                              : "";
    note(marker, "The instructor's comment%s%s", subject, because(arena, adjustment));
}

struct mark mark_make(struct arena *arena, const struct class_plan *plan, size_t student, size_t exercise,
                      const struct result *result, struct result *marked)
{
    const struct plan_entry *entry = &plan->students[student].entries[exercise];
    const struct adjustment *first = entry->adjustments.items,
                            *end = first ? first + entry->adjustments.count : NULL;
    struct marker marker = {
        arena,
        &plan->exercises[exercise],
        entry,
        {.status = entry->kind == CHOICE_MISSING ? MARK_MISSING : MARK_UNGRADED, .flagged = entry->flagged}};
    strings_extend(arena, &marker.mark.notes, entry->notes);
    if (result) {
        *marked = *result;
        if (first && result->check_count)
            marked->checks = memcpy(ARENA_ARRAY(arena, struct check_result, result->check_count),
                                    result->checks, result->check_count * sizeof *result->checks);
    }
    double without_work = 0;
    for (const struct adjustment *adjustment = first; adjustment != end; adjustment++)
        if (adjustment->check && adjustment->kind != ADJUST_COMMENT)
            without_work += mark_check(&marker, adjustment, result ? marked : NULL);
    if (result)
        take_result(&marker, marked);
    else if (entry->kind == CHOICE_MISSING && without_work > 0)
        set_score(&marker, without_work);
    if (entry->days_late && mark_is_scored(&marker.mark))
        take_penalty(&marker, plan);
    for (const struct adjustment *adjustment = first; adjustment != end; adjustment++)
        if (!adjustment->check && adjustment->kind != ADJUST_COMMENT)
            adjust_whole(&marker, adjustment);
    for (const struct adjustment *adjustment = first; adjustment != end; adjustment++)
        if (adjustment->kind == ADJUST_COMMENT || (adjustment->line && *adjustment->reason))
            add_comment(&marker, adjustment);
    marker.mark.flagged |= marker.mark.status == MARK_UNGRADED && !marker.mark.awaits_marks;
    return marker.mark;
}

// What could not be graded counts in full here. So such an attempt wins, and stays ungraded, unless it cannot
// be the best. Marks by hand are for the attempt that wins, and take no part.
static double best_case(const struct store *store, const struct class_plan *plan,
                        const struct plan_exercise *exercise, const struct plan_entry *attempt)
{
    struct arena *arena = arena_new();
    struct result result;
    double score = attempt->kind == CHOICE_MISSING ? -INFINITY : exercise->max_score;
    if (attempt->record && store_load_record(arena, store, attempt->record, &result) && result.check_count) {
        score = result.score;
        for (size_t i = 0; i < result.check_count; i++)
            score += result.checks[i].verdict == VERDICT_UNGRADED
                         ? result.checks[i].max_score - result.checks[i].score
                         : 0;
    }
    arena_free(arena);
    return score - penalty_of(plan, exercise, attempt);
}

static void choose_attempt(struct arena *arena, const struct store *store, const struct class_plan *plan,
                           const struct plan_exercise *exercise, struct plan_entry *entry)
{
    struct plan_entry best = *entry;
    double most = best_case(store, plan, exercise, entry);
    for (size_t i = 0; i < entry->other_count; i++) {
        double score = best_case(store, plan, exercise, &entry->others[i]);
        if (score > most + ROUNDING) {
            best = entry->others[i];
            most = score;
        }
    }
    strings_add(arena, &best.notes,
                arena_printf(arena, "Of %zu attempts, %s has the best score after any late penalty.",
                             entry->other_count + 1,
                             best.submitted_at ? arena_printf(arena, "that of %s", best.submitted_at)
                             : best.lateness == LATENESS_LATE ? "the late one"
                                                              : "the one on time"));
    best.adjustments = entry->adjustments;
    best.feedback_prefix = entry->feedback_prefix;
    best.other_count = 0;
    *entry = best;
}

void mark_choose_attempts(struct arena *arena, const struct store *store, struct class_plan *plan)
{
    for (size_t i = 0; i < plan->student_count; i++)
        for (size_t e = 0; plan->students[i].covered && e < plan->exercise_count; e++)
            if (plan->students[i].entries[e].other_count)
                choose_attempt(arena, store, plan, &plan->exercises[e], &plan->students[i].entries[e]);
}
