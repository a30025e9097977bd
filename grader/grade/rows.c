// The rows of a check, to its verdict, its points and one explanation.

#include "base/text.h"
#include "check/judgement.h"
#include "grade/grader.h"
#include "grade/tally.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MOST_CAUSES = 5, // that are listed, as are the next
    MOST_LABELS = 8, // for one cause
};

// How this run differed from starting the program as it stands.
static const char *describe_run(struct arena *arena, const struct check *check, const struct trial *trial)
{
    const struct run_spec *run = &trial->run;
    struct strings parts = {0};
    if (!check_runs_program(check))
        return NULL;
    if (trial->label)
        return arena_printf(arena, "This is from the run with %s.", trial->label);
    if (run->replace.grid[0])
        strings_add(arena, &parts,
                    arena_printf(arena, "the grid set to %s", words_for_size(arena, run->replace.grid)));
    if (run->replace.block[0])
        strings_add(arena, &parts,
                    arena_printf(arena, "the block set to %s", words_for_size(arena, run->replace.block)));
    for (size_t i = 0; i < run->constant_count + run->define_count; i++) {
        const struct definition *set =
            i < run->constant_count ? &run->constants[i] : &run->defines[i - run->constant_count];
        strings_add(arena, &parts, arena_printf(arena, "%s = %s", set->name, set->value));
    }
    if (run->arguments.count && !run->harness)
        strings_add(arena, &parts,
                    arena_printf(arena, "the arguments %s", strings_join(arena, run->arguments, " ")));
    if (run->options.input_count)
        strings_add(arena, &parts, "the grader's own test data in the kernel's arrays");
    if (run->options.schedule != SCHEDULE_FORWARD)
        strings_add(
            arena, &parts,
            arena_printf(arena, "blocks and warps in %s order", schedule_name(run->options.schedule)));
    if (run->profile)
        strings_add(arena, &parts, arena_printf(arena, "the profile %s", run->profile));
    if (parts.count == 0)
        return NULL;
    return arena_printf(arena, "This is from the run with %s.",
                        text_excerpt(arena, bytes_of(strings_join(arena, parts, ", ")), 200));
}

// The product of the numbers in a label such as "rows = 3, columns = 40".
static double size_of(const char *label)
{
    double size = 1;
    for (const char *at = label; at && *at;) {
        char *end = (char *)at + 1;
        if (isdigit((unsigned char)*at) &&
            (at == label || !(isalnum((unsigned char)at[-1]) || at[-1] == '_')))
            size *= 1 + (double)strtoull(at, &end, 10);
        at = end;
    }
    return size;
}

static int by_size(const void *a, const void *b)
{
    const struct trial *left = ((const struct row *)a)->trial, *right = ((const struct row *)b)->trial;
    double sizes[] = {size_of(left->label), size_of(right->label)};
    return sizes[0] != sizes[1] ? (sizes[0] > sizes[1]) - (sizes[0] < sizes[1])
                                : (left > right) - (left < right);
}

// The smallest come first, since their failures are the easiest to follow. Gives how many were judged.
static size_t judge_rows(struct grader *grader, struct arena *arena, struct row *rows, size_t count)
{
    qsort(rows, count, sizeof *rows, by_size);
    for (size_t i = 0; i < count; i++) {
        struct arena *scratch = arena_new();
        struct judgement judgement = grader_judge_row(grader, scratch, &rows[i]);
        rows[i].judgement = judgement_copy(arena, &judgement);
        arena_free(scratch);
        bool settles = grader->observer.machine->stop_at_failure ||
                       (!rows[i].check->partial && judgement.speed.seconds == 0);
        if (judgement.verdict == VERDICT_FAILED && settles && !judgement.only_lacks_launch)
            return i + 1;
    }
    return count;
}

// A right answer may settle a trivial size on the host.
static void excuse_rows_without_launch(struct row *rows, size_t count)
{
    bool has_other = false;
    for (size_t i = 0; i < count; i++)
        has_other |= !rows[i].judgement.saw_no_launch;
    for (size_t i = 0; has_other && i < count; i++)
        if (rows[i].judgement.only_lacks_launch)
            rows[i].judgement = JUDGEMENT_PASSED;
}

// A row that could not be graded leaves the points open, unless another has already lost them all.
static int badness(const struct row *row)
{
    if (row->judgement.verdict == VERDICT_FAILED)
        return row->check->partial || row->judgement.credit > 0 ? 1 : 3;
    return row->judgement.verdict == VERDICT_UNGRADED ? 2 : 0;
}

// The first of the worst; if all have passed, the largest.
static struct row *deciding_row(struct row *rows, size_t count)
{
    struct row *worst = rows;
    for (struct row *row = rows; row < rows + count; row++)
        if (badness(row) > badness(worst) || badness(worst) == 0 ||
            (badness(row) == badness(worst) && row_credit(row) < row_credit(worst)))
            worst = row;
    return worst;
}

// One mistake shows in other numbers at another size.
static bool share_cause(const struct judgement *a, const struct judgement *b)
{
    if (a->verdict != b->verdict || a->why.place.line != b->why.place.line)
        return false;
    const char *left = bytes_of(a->mistake).data, *right = bytes_of(b->mistake).data;
    for (;; left++, right++) {
        left += strspn(left, "0123456789s");
        right += strspn(right, "0123456789s");
        if (*left != *right || !*left)
            return *left == *right;
    }
}

// Marks the rows that share `first`'s cause as listed, and names them.
static const char *list_alike(struct arena *arena, const struct row *rows, size_t count,
                              const struct row *first, bool *listed)
{
    struct strings labels = {0};
    size_t more = 0;
    for (size_t i = 0; i < count; i++) {
        if (listed[i] || !share_cause(&rows[i].judgement, &first->judgement))
            continue;
        listed[i] = true;
        if (labels.count < MOST_LABELS)
            strings_add(arena, &labels, rows[i].trial->label);
        else
            more++;
    }
    const char *list = labels.count ? strings_join(arena, labels, "; ") : NULL;
    return more ? arena_printf(arena, "%s; and %zu more", list, more) : list;
}

// A line for each cause but the one that is shown in full.
static void describe_rows(struct arena *arena, const struct row *rows, size_t count, const struct row *shown,
                          struct strings *lines)
{
    bool *listed = ARENA_ARRAY(arena, bool, count);
    size_t passed = 0, causes = 0;
    listed[shown - rows] = true;
    const char *alike = list_alike(arena, rows, count, shown, listed);
    if (alike)
        strings_add(arena, lines, arena_printf(arena, "The same goes for %s.", alike));
    for (size_t i = 0; i < count; i++) {
        const char *message = rows[i].judgement.why.message;
        passed += rows[i].judgement.verdict == VERDICT_PASSED;
        if (!listed[i] && rows[i].judgement.verdict != VERDICT_PASSED && causes++ < MOST_CAUSES)
            strings_add(arena, lines,
                        arena_printf(arena, "With %s: %.*s", list_alike(arena, rows, count, &rows[i], listed),
                                     (int)strcspn(message, "\n"), message));
    }
    strings_add(arena, lines,
                arena_printf(arena, "%zu of its %zu runs passed.", passed, shown->check->trial_count));
}

// Of all the rows together, if each has a time.
static struct speed_figures total_speed(const struct row *rows, size_t count)
{
    struct speed_figures total = {.estimated = rows->judgement.speed.estimated};
    for (size_t i = 0; i < count; i++) {
        const struct speed_figures *speed = &rows[i].judgement.speed;
        if (speed->seconds == 0 || count < rows->check->trial_count)
            return (struct speed_figures){0};
        total.seconds += speed->seconds;
        total.solution_seconds += speed->solution_seconds;
        total.noise = speed->noise > total.noise ? speed->noise : total.noise;
    }
    return total;
}

static struct judgement sum_up(struct arena *arena, const struct row *rows, size_t count,
                               const struct row *shown)
{
    const struct check *check = shown->check;
    struct judgement sum = shown->judgement;
    sum.speed = total_speed(rows, count);
    if (sum.verdict == VERDICT_PASSED)
        return sum;
    struct strings lines = {0};
    if (sum.why.remedy)
        strings_add(arena, &lines, sum.why.remedy);
    const char *run =
        sum.verdict == VERDICT_FAILED || check->partial ? describe_run(arena, check, shown->trial) : NULL;
    if (run)
        strings_add(arena, &lines, run);
    if (check->partial) {
        describe_rows(arena, rows, count, shown, &lines);
        sum.credit = 0;
        for (size_t i = 0; i < count; i++)
            sum.credit += row_credit(&rows[i]) / (double)check->trial_count;
    }
    sum.why.remedy = lines.count ? strings_join(arena, lines, "\n") : NULL;
    return sum;
}

void grader_judge_check(struct grader *grader, size_t index)
{
    const struct check *check = &grader->observer.rubric->checks[index];
    struct arena *arena = arena_new();
    struct row *rows = ARENA_ARRAY(arena, struct row, check->trial_count);
    for (size_t i = 0; i < check->trial_count; i++)
        rows[i] = (struct row){check, &check->trials[i], .job = grader->plan.job_of[index][i]};
    size_t count = judge_rows(grader, arena, rows, check->trial_count);
    excuse_rows_without_launch(rows, count);
    if (check->partial || row_credit(deciding_row(rows, count)) > 0) {
        struct judgement origin = grader_require_device(grader, arena, rows, count);
        for (size_t i = 0; origin.verdict != VERDICT_PASSED && i < count; i++)
            if (row_credit(&rows[i]) > 0)
                rows[i].judgement = origin;
    }
    struct row *shown = deciding_row(rows, count);
    const struct machine *machine = grader->observer.machine;
    if (machine->inspect_failure && shown->judgement.verdict == VERDICT_FAILED && !check->hidden)
        machine->inspect_failure(
            machine->inspect_context, arena,
            &(struct failed_run){&grader->observer, shown->job, check, shown->trial, &shown->judgement});
    struct judgement sum = sum_up(arena, rows, count, shown);
    // The student cannot mend the harness, and may not read it.
    if (place_is_harness(&grader->observer, sum.why.place))
        sum.why.place = (struct place){0};
    tally_check(grader->arena, grader->result, index, check, &sum);
    grader->any_failed |= sum.verdict == VERDICT_FAILED;
    arena_free(arena);
}
