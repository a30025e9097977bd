#include "grade/tally.h"

#include "base/hash.h"

#include <math.h>

enum {
    MOST_REMARKS = 50, // findings, and diagnostics
    MISTAKE_DIGITS = 16,
};

static bool same_place(struct place a, struct place b)
{
    return a.line == b.line && bytes_equal(bytes_of(a.file), bytes_of(b.file));
}

// Checks are judged in the order of their needs, so the one that is listed first may come second.
static void mark_same_cause(struct result *result, size_t index)
{
    struct check_result *own = &result->checks[index];
    for (size_t i = 0; i < result->check_count; i++) {
        struct check_result *other = &result->checks[i];
        if (i != index && !other->hidden && other->verdict == own->verdict && other->score == 0 &&
            own->score == 0 && other->mistake && other->shown.message &&
            strcmp(other->mistake, own->mistake) == 0 && same_place(other->shown.place, own->shown.place) &&
            strcmp(other->shown.message, own->shown.message) == 0 &&
            (own->shown.difference_count == 0 || own->shown.place.file))
            (i < index ? own : other)->same_cause = true;
    }
}

void tally_check(struct arena *arena, struct result *result, size_t index, const struct check *check,
                 const struct judgement *judgement)
{
    struct check_result *own = &result->checks[index];
    own->verdict = judgement->verdict;
    own->speed = judgement->speed;
    // Down to whole thousandths, so that less than full credit never rounds to all of the points.
    own->score = judgement->verdict == VERDICT_PASSED
                     ? check->points
                     : fmin(floor(check->points * judgement->credit * 1000 + 1e-6) / 1000,
                            fmax(0, check->points - 0.001));
    struct explanation why = explanation_copy(arena, &judgement->why);
    if (judgement->verdict == VERDICT_FAILED && !judgement->diagnosed)
        why.hint = arena_strdup(arena, check->hint);
    bool withholds = check->hidden && judgement->verdict != VERDICT_SKIPPED && !own->manual;
    *(withholds ? &own->withheld : &own->shown) = why;
    if (withholds && judgement->verdict == VERDICT_UNGRADED)
        own->shown.message =
            "A hidden check could not be graded on this machine. Its instructor can see why.";
    if (!judgement->mistake)
        return;
    own->mistake = arena_strndup(arena, hash_of(arena, bytes_of(judgement->mistake)), MISTAKE_DIGITS);
    if (!check->hidden)
        mark_same_cause(result, index);
}

static void add_finding(struct arena *arena, struct result *result, struct finding finding)
{
    for (size_t i = 0; i < result->finding_count; i++)
        if (result->findings[i].kind == finding.kind &&
            same_place(result->findings[i].place, finding.place) &&
            same_place(result->findings[i].other, finding.other) &&
            result->findings[i].advice == finding.advice)
            return;
    finding.place = place_copy(arena, finding.place);
    finding.other = place_copy(arena, finding.other);
    finding.message = arena_strdup(arena, finding.message);
    finding.remedy = arena_strdup(arena, finding.remedy);
    finding.other_label = arena_strdup(arena, finding.other_label);
    finding.kernel = arena_strdup(arena, finding.kernel);
    *ARENA_PUSH(arena, result->findings, result->finding_count) = finding;
}

// Errors stay before warnings.
static void add_diagnostic(struct arena *arena, struct result *result, struct diagnostic diagnostic)
{
    size_t at = 0;
    for (size_t i = 0; i < result->diagnostic_count; i++) {
        const struct diagnostic *other = &result->diagnostics[i];
        if (same_place(other->place, diagnostic.place) && strcmp(other->message, diagnostic.message) == 0)
            return;
        at += diagnostic.warning || !other->warning;
    }
    diagnostic.place = place_copy(arena, diagnostic.place);
    diagnostic.message = arena_strdup(arena, diagnostic.message);
    diagnostic.remedy = arena_strdup(arena, diagnostic.remedy);
    (void)ARENA_PUSH(arena, result->diagnostics, result->diagnostic_count);
    memmove(&result->diagnostics[at + 1], &result->diagnostics[at],
            (result->diagnostic_count - 1 - at) * sizeof diagnostic);
    result->diagnostics[at] = diagnostic;
}

void tally_remarks(struct arena *arena, struct result *result, const struct observation *seen,
                   const struct rubric *rubric)
{
    for (size_t i = 0; i < seen->finding_count && result->finding_count < MOST_REMARKS; i++)
        if (seen->findings[i].kind != FINDING_BAD_LAUNCH || !rubric_expects_refusal(rubric))
            add_finding(arena, result, seen->findings[i]);
    for (size_t i = 0; i < seen->diagnostic_count && result->diagnostic_count < MOST_REMARKS; i++)
        add_diagnostic(arena, result, seen->diagnostics[i]);
}

void tally_ungraded(struct arena *arena, struct result *result, const char *reason)
{
    reason = arena_strdup(arena, reason);
    for (size_t i = 0; i < result->check_count; i++) {
        result->checks[i].verdict = VERDICT_UNGRADED;
        result->checks[i].shown.message = reason;
    }
    result_total(result);
    result->verdict = VERDICT_UNGRADED;
    result->incomplete = true;
    result->reason = reason;
}
