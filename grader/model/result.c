#include "model/result.h"

#include <math.h>

struct place place_copy(struct arena *arena, struct place place)
{
    place.file = arena_strdup(arena, place.file);
    place.text = arena_strdup(arena, place.text);
    return place;
}

struct explanation explanation_copy(struct arena *arena, const struct explanation *from)
{
    struct explanation copy = *from;
    copy.message = arena_strdup(arena, from->message);
    copy.place = place_copy(arena, from->place);
    copy.remedy = arena_strdup(arena, from->remedy);
    copy.differences = ARENA_ARRAY(arena, struct difference, from->difference_count);
    for (size_t i = 0; i < from->difference_count; i++) {
        copy.differences[i] = from->differences[i];
        copy.differences[i].text = arena_strdup(arena, from->differences[i].text);
    }
    copy.rows = ARENA_ARRAY(arena, struct warp_row, from->row_count);
    for (size_t i = 0; i < from->row_count; i++)
        copy.rows[i] = from->rows[i];
    return copy;
}

static bool awaits_mark(const struct check_result *check)
{
    return check->manual && check->verdict == VERDICT_UNGRADED && check->shown.message &&
           strcmp(check->shown.message, RESULT_AWAITS_MARK) == 0;
}

// A check that only waits for another has no mistake of its own, and a hidden one does not tell its reason.
static int worth_as_reason(const struct check_result *check)
{
    return awaits_mark(check) ? 1 : !check->mistake ? 2 : check->hidden ? 3 : 4;
}

void result_total(struct result *result)
{
    const struct check_result *ungraded = NULL;
    bool failed = false, counted_any = false;
    double score = 0, max_score = 0;
    for (size_t i = 0; i < result->check_count; i++) {
        const struct check_result *check = &result->checks[i];
        if (check->deferred)
            continue;
        score += check->score;
        max_score += check->max_score;
        counted_any = true;
        failed |= check->verdict == VERDICT_FAILED;
        if (check->verdict == VERDICT_UNGRADED &&
            (!ungraded || worth_as_reason(check) > worth_as_reason(ungraded)))
            ungraded = check;
    }
    result->score = round(score * 1000) / 1000;
    result->max_score = round(max_score * 1000) / 1000;
    result->incomplete = ungraded || !counted_any;
    result->reason = ungraded      ? ungraded->shown.message
                     : counted_any ? NULL
                                   : "Every check of this exercise is graded later.";
    result->verdict = failed ? VERDICT_FAILED : result->incomplete ? VERDICT_UNGRADED : VERDICT_PASSED;
}

void result_mark(struct arena *arena, struct result *result, size_t index, double points, const char *comment)
{
    struct check_result *check = &result->checks[index];
    check->score = fmax(0, fmin(points, check->max_score));
    check->verdict = check->score == check->max_score ? VERDICT_PASSED : VERDICT_FAILED;
    check->shown = (struct explanation){.message = comment && *comment ? arena_strdup(arena, comment) : NULL};
    check->mistake = NULL;
    check->same_cause = check->deferred = false;
    result_total(result);
}

bool result_awaits_only_marks(const struct result *result)
{
    bool awaits = !result->incomplete;
    for (size_t i = 0; i < result->check_count; i++) {
        const struct check_result *check = &result->checks[i];
        if (check->verdict == VERDICT_UNGRADED && !check->deferred && !awaits_mark(check))
            return false;
        awaits |= awaits_mark(check);
    }
    return awaits;
}

void result_defer_marks(struct result *result)
{
    bool any = false;
    for (size_t i = 0; i < result->check_count; i++) {
        struct check_result *check = &result->checks[i];
        if (!awaits_mark(check))
            continue;
        any = check->deferred = true;
        check->verdict = VERDICT_SKIPPED;
        check->shown.message = "This check is graded later, by hand.";
    }
    if (any)
        result_total(result);
}
