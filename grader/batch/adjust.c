// The file of --adjust: student, exercise, points and reason, and perhaps check, file and line.

#include "batch/adjust.h"

#include "base/text.h"
#include "batch/table_people.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

enum {
    LONGEST_QUOTED = 200,
    LONGEST_REASON = 2000,
    MOST_FOR_ONE_ANSWER = 200,
    LAST_LINE = 1000000,
};

struct adjuster {
    struct arena *arena, *scratch;
    struct class_plan *plan;
    struct strings course; // its exercises
    struct table table;
    const struct student_finder *finder;
    size_t exercise_column, points_column, reason_column;
};

const struct plan_check *adjustment_check(const struct plan_exercise *exercise, const char *name)
{
    for (size_t i = 0; i < exercise->check_count; i++)
        if (strcmp(exercise->checks[i].name, name) == 0)
            return &exercise->checks[i];
    return NULL;
}

const char *adjustment_points(struct arena *arena, const struct adjustment *adjustment)
{
    if (adjustment->kind == ADJUST_COMMENT || adjustment->kind == ADJUST_EXCUSE)
        return adjustment->kind == ADJUST_EXCUSE ? "EX" : "";
    return arena_printf(arena, "%s%s%s", adjustment->kind == ADJUST_ADD && adjustment->points >= 0 ? "+" : "",
                        table_format_number(arena, adjustment->points), adjustment->is_percentage ? "%" : "");
}

static const char *quote(const struct adjuster *adjuster, const char *text)
{
    return text_excerpt(adjuster->scratch, bytes_of(text), LONGEST_QUOTED);
}

static const char *cell(const struct adjuster *adjuster, const struct table_row *row, enum column_role role)
{
    return table_literal(adjuster->scratch, table_text(row, table_column(&adjuster->table, role)));
}

static bool read_check(const struct adjuster *adjuster, const struct table_row *row,
                       const struct plan_exercise *exercise, const struct plan_check **check,
                       struct error *error)
{
    struct arena *scratch = adjuster->scratch;
    const char *text = cell(adjuster, row, COLUMN_CHECK), *squashed = person_squash(scratch, text);
    struct strings names = {0};
    size_t alike = 0;
    if (!*text || (*check = adjustment_check(exercise, text)))
        return true;
    for (size_t i = 0; i < exercise->check_count; i++) {
        strings_add(scratch, &names, arena_printf(scratch, "'%s'", exercise->checks[i].name));
        if (strcmp(squashed, person_squash(scratch, exercise->checks[i].name)) == 0)
            *check = &exercise->checks[i], alike++;
    }
    return alike == 1 ||
           error_usage(error, "%s:%zu: %s has no check '%s'; its checks are %s", adjuster->table.path,
                       row->line, exercise->name, quote(adjuster, text), strings_join(scratch, names, ", "));
}

static bool read_reason(const struct adjuster *adjuster, const struct table_row *row,
                        struct adjustment *adjustment, struct error *error)
{
    const char *line = text_fold(adjuster->scratch, cell(adjuster, row, COLUMN_LINE)),
               *file = cell(adjuster, row, COLUMN_FILE);
    char *reason = arena_strdup(
        adjuster->scratch, table_rest(adjuster->scratch, &adjuster->table, row, adjuster->reason_column));
    for (char *at = reason; (at = strpbrk(at, "\r\n\t"));)
        *at = ' ';
    adjustment->reason =
        text_excerpt(adjuster->arena, bytes_of(table_literal(adjuster->scratch, reason)), LONGEST_REASON);
    double number = 0;
    if (*line &&
        (!table_number(line, &number) || number < 1 || number > LAST_LINE || number != floor(number)))
        return error_usage(error, "%s:%zu: '%s' is not a line's number", adjuster->table.path, row->line,
                           quote(adjuster, line));
    adjustment->line = (uint32_t)number;
    adjustment->file = *line && *file ? text_excerpt(adjuster->arena, bytes_of(file), LONGEST_REASON) : NULL;
    return true;
}

static bool read_points(const struct adjuster *adjuster, const struct table_row *row, double most,
                        struct adjustment *adjustment, struct error *error)
{
    const struct table *table = &adjuster->table;
    // Folding makes plain digits, signs and spaces of the wide ones.
    const char *text = text_fold(adjuster->scratch,
                                 table_literal(adjuster->scratch, table_text(row, adjuster->points_column)));
    const char *next = table_text(row, adjuster->points_column + 1);
    if (!*text)
        return true;
    if (strcmp(text, "ex") == 0 || strcmp(text, "excused") == 0) {
        adjustment->kind = ADJUST_EXCUSE;
        return !adjustment->check ||
               error_usage(error, "%s:%zu: EX excuses a whole exercise; leave the check's cell empty",
                           table->path, row->line);
    }
    adjustment->is_percentage = ends_with(text, "%");
    const char *number = arena_strndup(adjuster->scratch, text,
                                       strlen(text) - adjustment->is_percentage - ends_with(text, " %"));
    if (!table_number(number, &adjustment->points))
        return error_usage(error,
                           "%s:%zu: '%s' is not a number of points: write 7.5 or 75%% to set the score, +2 "
                           "or -10%% to change it, or EX",
                           table->path, row->line, quote(adjuster, text));
    if (table->delimiter == ',' && isdigit((unsigned char)*next) && !next[strspn(next, "0123456789%")] &&
        row->count > (table->header.count ? table->header.count : adjuster->reason_column + 1))
        return error_usage(error,
                           "%s:%zu: a comma parts %s from %s; write a decimal point, or quote the number",
                           table->path, row->line, text, next);
    adjustment->kind =
        isdigit((unsigned char)*text) || *text == '.' || *text == ',' ? ADJUST_SET : ADJUST_ADD;
    if (adjustment->kind == ADJUST_SET &&
        adjustment->points > (adjustment->is_percentage ? 100 : most) + 1e-9)
        return error_usage(error,
                           "%s:%zu: %s is more than the %s's %g points; write a bonus with a plus sign%s",
                           table->path, row->line, text, adjustment->check ? "check" : "exercise", most,
                           adjustment->check ? ", in a row with no check" : "");
    return true;
}

static bool are_for_one_score(const struct adjustment *a, const struct adjustment *b)
{
    return bytes_equal(bytes_of(a->check), bytes_of(b->check)) && a->kind != ADJUST_COMMENT &&
           b->kind != ADJUST_COMMENT;
}

static bool read_row(const struct adjuster *adjuster, const struct table_row *row, struct error *error)
{
    const struct class_plan *plan = adjuster->plan;
    const char *path = adjuster->table.path;
    size_t student, exercise;
    const struct plan_check *check = NULL;
    if (student_finder_is_total(adjuster->finder, row))
        return true;
    if (!plan_find_exercise(plan, adjuster->course, table_text(row, adjuster->exercise_column), path,
                            row->line, &exercise, error))
        return false;
    if (exercise == plan->exercise_count)
        return true;
    const struct plan_exercise *about = &plan->exercises[exercise];
    if (student_finder_find(adjuster->finder, row, &student, error) <= PERSON_AMBIGUOUS ||
        !read_check(adjuster, row, about, &check, error))
        return false;
    struct adjustment adjustment = {plan->people[student], about->name, .check = check ? check->name : NULL};
    if (!read_reason(adjuster, row, &adjustment, error) ||
        !read_points(adjuster, row, check ? check->points : about->max_score, &adjustment, error))
        return false;
    struct adjustments *kept = &plan->students[student].entries[exercise].adjustments;
    for (size_t i = 0; i < kept->count; i++)
        if (adjustment.kind != ADJUST_ADD && are_for_one_score(&kept->items[i], &adjustment))
            return error_usage(
                error,
                "%s:%zu: an earlier row already adjusts this score; only changes with a sign can follow it",
                path, row->line);
    if (kept->count == MOST_FOR_ONE_ANSWER)
        return error_usage(error, "%s:%zu: one answer can have at most %d rows", path, row->line,
                           MOST_FOR_ONE_ANSWER);
    if (adjustment.kind != ADJUST_COMMENT ||
        *adjustment.reason) // else it is a row that is yet to be filled in
        adjustments_add(adjuster->arena, kept, &adjustment);
    return true;
}

static bool read_rows(struct adjuster *adjuster, struct error *error)
{
    const struct table *table = &adjuster->table;
    if (table->header.count == 0 && table->row_count == 0)
        return error_usage(error,
                           "%s is empty; it should begin with the header student,exercise,points,reason",
                           table->path);
    if (table->header.count) {
        adjuster->exercise_column = table_column(table, COLUMN_EXERCISE);
        adjuster->points_column = table_column(table, COLUMN_POINTS);
        adjuster->reason_column = table_column(table, COLUMN_REASON);
    }
    if (adjuster->points_column == TABLE_NO_COLUMN)
        return error_usage(
            error,
            "%s:%zu: no column is headed 'points'; the header should be student,exercise,points,reason",
            table->path, table->header.line);
    // "Note" is the score in French, and a remark in English.
    for (size_t i = adjuster->points_column + 1;
         adjuster->reason_column == TABLE_NO_COLUMN && i < table->header.count; i++)
        if (table->roles[i] == COLUMN_POINTS || table->roles[i] == COLUMN_UNKNOWN)
            adjuster->reason_column = i;
    adjuster->finder =
        student_finder_new(adjuster->scratch, table, adjuster->plan->people, adjuster->plan->student_count);
    for (size_t i = 0; i < table->row_count; i++)
        if (!read_row(adjuster, &table->rows[i], error))
            return false;
    return true;
}

static void print_dropped(struct arena *arena, const char *path, const struct adjustment *adjustment)
{
    const char *line = arena_printf(arena, "Dropped an adjustment that %s does not have: %s, %s%s%s: %s %s",
                                    path, adjustment->person.name, adjustment->exercise,
                                    adjustment->check ? ", " : "", adjustment->check ? adjustment->check : "",
                                    adjustment_points(arena, adjustment), adjustment->reason);
    fprintf(stderr, "%s\n", text_printable(arena, bytes_of(line)));
}

// A new value for the same score is a change, which changes.csv shows.
static bool has_successor(struct adjustments now, const struct adjustment *old)
{
    for (const struct adjustment *new = now.items; new &&new < now.items + now.count; new ++)
        if (are_for_one_score(old, new) ||
            (old->kind == ADJUST_COMMENT && strcmp(old->reason, new->reason) == 0))
            return true;
    return false;
}

static void drop_waiting(struct arena *scratch, struct class_plan *plan, const char *path, bool all)
{
    size_t kept = 0;
    for (size_t i = 0; i < plan->waiting.count; i++) {
        bool is_dropped = all;
        for (size_t e = 0; e < plan->exercise_count; e++)
            is_dropped |= strcmp(plan->exercises[e].name, plan->waiting.items[i].exercise) == 0;
        if (is_dropped)
            print_dropped(scratch, path, &plan->waiting.items[i]);
        else
            plan->waiting.items[kept++] = plan->waiting.items[i];
    }
    plan->waiting.count = kept;
}

bool adjustments_read(struct arena *arena, struct class_plan *plan, const char *path, struct strings course,
                      struct error *error)
{
    struct arena *scratch = arena_new();
    size_t count = plan->student_count * plan->exercise_count;
    struct adjustments *before = ARENA_ARRAY(scratch, struct adjustments, count);
    for (size_t i = 0; i < count; i++) {
        struct plan_entry *entry =
            &plan->students[i / plan->exercise_count].entries[i % plan->exercise_count];
        before[i] = entry->adjustments;
        entry->adjustments = (struct adjustments){0};
    }
    struct adjuster adjuster = {
        arena, scratch, plan, course, .exercise_column = 1, .points_column = 2, .reason_column = 3};
    bool read =
        table_read(scratch, path, plan->encodings, &adjuster.table, error) && read_rows(&adjuster, error);
    for (size_t i = 0; read && i < count; i++)
        for (size_t at = 0; at < before[i].count; at++)
            if (!has_successor(
                    plan->students[i / plan->exercise_count].entries[i % plan->exercise_count].adjustments,
                    &before[i].items[at]))
                print_dropped(scratch, path, &before[i].items[at]);
    if (read)
        drop_waiting(scratch, plan, path, adjuster.table.row_count == 0);
    arena_free(scratch);
    return read;
}
