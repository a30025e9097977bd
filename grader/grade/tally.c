#include "grade/tally.h"

#include "base/hash.h"

#include <math.h>

enum {
    MOST_REMARKS = 50, // findings, and diagnostics
    MISTAKE_DIGITS = 16,
};

static const char hidden_ungraded[] =
    "A hidden check could not be graded on this machine. Its instructor can see why.";

static struct place copy_place(struct arena *arena, struct place place)
{
    return (struct place){arena_strdup(arena, place.file), place.line, arena_strdup(arena, place.text)};
}

static struct explanation copy_explanation(struct arena *arena, const struct explanation *from)
{
    struct explanation copy = *from;
    copy.message = arena_strdup(arena, from->message);
    copy.place = copy_place(arena, from->place);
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
        if (i != index && !other->hidden && other->verdict == own->verdict && other->mistake &&
            other->shown.message && strcmp(other->mistake, own->mistake) == 0 &&
            same_place(other->shown.place, own->shown.place) &&
            strcmp(other->shown.message, own->shown.message) == 0 &&
            (own->shown.difference_count == 0 || own->shown.place.file))
            (i < index ? own : other)->same_cause = true;
    }
}

void tally_check(struct arena *arena, struct result *result, size_t index, const struct check *check,
                 const struct judgement *judgement, const char *context)
{
    struct check_result *own = &result->checks[index];
    own->verdict = judgement->verdict;
    own->score = judgement->verdict == VERDICT_PASSED ? check->points : 0;
    own->shown = own->withheld = (struct explanation){0};
    own->same_cause = false;
    if (judgement->verdict == VERDICT_PASSED)
        return;
    struct explanation why = copy_explanation(arena, &judgement->why);
    if (context)
        why.remedy =
            why.remedy ? arena_printf(arena, "%s\n%s", why.remedy, context) : arena_strdup(arena, context);
    if (judgement->verdict == VERDICT_FAILED)
        why.hint = arena_strdup(arena, check->hint);
    bool withholds = check->hidden && judgement->verdict != VERDICT_SKIPPED;
    *(withholds ? &own->withheld : &own->shown) = why;
    if (withholds && judgement->verdict == VERDICT_UNGRADED)
        own->shown.message = hidden_ungraded;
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
    finding.place = copy_place(arena, finding.place);
    finding.other = copy_place(arena, finding.other);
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
    diagnostic.place = copy_place(arena, diagnostic.place);
    diagnostic.message = arena_strdup(arena, diagnostic.message);
    diagnostic.remedy = arena_strdup(arena, diagnostic.remedy);
    (void)ARENA_PUSH(arena, result->diagnostics, result->diagnostic_count);
    memmove(&result->diagnostics[at + 1], &result->diagnostics[at],
            (result->diagnostic_count - 1 - at) * sizeof diagnostic);
    result->diagnostics[at] = diagnostic;
}

// Not what the task asked for, nor what the instructor's own files leave behind.
static bool concerns_student(const struct finding *finding, const struct rubric *rubric,
                             const struct submission *submission)
{
    if (finding->kind == FINDING_BAD_LAUNCH)
        return !rubric_expects_refusal(rubric);
    bool concerns = finding->kind != FINDING_LEAK || !finding->place.file;
    for (size_t i = 0; !concerns && i < submission->file_count; i++)
        concerns = strcmp(submission->files[i].name, finding->place.file) == 0;
    return concerns;
}

void tally_remarks(struct arena *arena, struct result *result, const struct observation *seen,
                   const struct rubric *rubric, const struct submission *submission)
{
    for (size_t i = 0; i < seen->finding_count && result->finding_count < MOST_REMARKS; i++)
        if (concerns_student(&seen->findings[i], rubric, submission))
            add_finding(arena, result, seen->findings[i]);
    for (size_t i = 0; i < seen->diagnostic_count && result->diagnostic_count < MOST_REMARKS; i++)
        add_diagnostic(arena, result, seen->diagnostics[i]);
}

void tally_totals(struct result *result)
{
    bool failed = false, graded_any = false;
    const char *reason = NULL;
    for (size_t i = 0; i < result->check_count; i++) {
        const struct check_result *check = &result->checks[i];
        if (check->deferred)
            continue;
        result->score += check->score;
        result->max_score += check->max_score;
        graded_any = true;
        failed |= check->verdict == VERDICT_FAILED;
        if (check->verdict == VERDICT_UNGRADED && check->mistake && (!reason || reason == hidden_ungraded))
            reason = check->shown.message;
    }
    result->score = round(result->score * 1000) / 1000;
    result->max_score = round(result->max_score * 1000) / 1000;
    if (!graded_any)
        reason = "Every check of this exercise is graded later.";
    result->verdict = failed ? VERDICT_FAILED : reason ? VERDICT_UNGRADED : VERDICT_PASSED;
    result->reason = failed ? NULL : reason;
}

void tally_ungraded(struct arena *arena, struct result *result, const char *reason)
{
    reason = arena_strdup(arena, reason);
    for (size_t i = 0; i < result->check_count; i++) {
        result->checks[i].verdict = VERDICT_UNGRADED;
        result->checks[i].shown.message = reason;
    }
    tally_totals(result);
    result->verdict = VERDICT_UNGRADED;
    result->reason = reason;
}
