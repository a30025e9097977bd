// The instructor's own marks: student, exercise, points, reason. Points with a sign are added to the score.

#include "base/text.h"
#include "batch/class_plan.h"
#include "batch/table_people.h"

#include <ctype.h>

enum {
    LONGEST_QUOTED = 200,
    LONGEST_REASON = 2000,
};

struct adjuster {
    struct arena *arena, *scratch;
    struct class_plan *plan;
    struct strings course; // its exercises
    struct table table;
    const struct person_index *index;
    size_t exercise_column, points_column, reason_column;
};

static const char *quote(const struct adjuster *adjuster, const char *text)
{
    return text_excerpt(adjuster->scratch, bytes_of(text), LONGEST_QUOTED);
}

static bool find_student(const struct adjuster *adjuster, const struct table_row *row, size_t *student,
                         struct error *error)
{
    const struct table *table = &adjuster->table;
    struct person person;
    struct table_row first_cell = {row->cells, 1, row->line};
    if (!table_person(adjuster->scratch, table, table->header.count ? row : &first_cell, &person))
        return error_usage(error, "%s:%zu: this row names no student", table->path, row->line);
    enum person_match match = person_find(adjuster->index, &person, student);
    if (match == PERSON_AMBIGUOUS)
        return error_usage(error, "%s:%zu: '%s' could be several students; spell it as grades.csv does",
                           table->path, row->line, quote(adjuster, person.name));
    if (match != PERSON_UNKNOWN)
        return true;
    struct strings names = {0};
    for (size_t i = 0; i < adjuster->plan->student_count; i++)
        strings_add(adjuster->scratch, &names, adjuster->plan->people[i].name);
    const char *nearest = text_nearest(person.name, names.items, names.count);
    return error_usage(error, "%s:%zu: there is no student '%s'; %s", table->path, row->line,
                       quote(adjuster, person.name),
                       nearest ? arena_printf(adjuster->scratch, "did you mean '%s'?", nearest)
                               : "one who handed in nothing must be on the --roster");
}

static bool find_exercise(const struct adjuster *adjuster, const struct table_row *row, size_t *exercise,
                          struct error *error)
{
    struct arena *scratch = adjuster->scratch;
    const struct class_plan *plan = adjuster->plan;
    const char *text = table_text(row, adjuster->exercise_column), *squashed = person_squash(scratch, text);
    struct strings names = {0};
    for (*exercise = 0; *exercise < plan->exercise_count; ++*exercise) {
        const char *name = plan->exercises[*exercise].name;
        if ((!*text && plan->exercise_count == 1) || strcmp(squashed, person_squash(scratch, name)) == 0 ||
            strcmp(squashed, person_squash(scratch, arena_printf(scratch, "%s.cu", name))) == 0)
            return true;
        strings_add(scratch, &names, name);
    }
    return error_usage(error, "%s:%zu: '%s' is not one of this batch's exercises: %s", adjuster->table.path,
                       row->line, quote(adjuster, text), strings_join(scratch, names, ", "));
}

// An unquoted reason may run over several cells, if nothing follows it.
static const char *read_reason(const struct adjuster *adjuster, const struct table_row *row)
{
    struct strings parts = {0};
    size_t column = adjuster->reason_column, columns = adjuster->table.header.count;
    for (size_t i = column; i < row->count && (i == column || column + 1 >= columns); i++)
        if (*row->cells[i].text)
            strings_add(adjuster->scratch, &parts, row->cells[i].text);
    const char *separator = adjuster->table.delimiter == ';' ? "; " : ", ";
    char *reason = strings_join(adjuster->scratch, parts, separator);
    for (char *at = reason; (at = strpbrk(at, "\r\n\t"));)
        *at = ' ';
    return text_excerpt(adjuster->arena, bytes_of(reason), LONGEST_REASON);
}

static bool read_row(const struct adjuster *adjuster, const struct table_row *row, struct error *error)
{
    const char *path = adjuster->table.path, *points = table_text(row, adjuster->points_column);
    size_t student = 0, exercise = 0;
    struct adjustment adjustment = {.given = true, .reason = read_reason(adjuster, row)};
    if (!find_exercise(adjuster, row, &exercise, error)) // one file may serve a whole term
        return strings_contain(adjuster->course, table_text(row, adjuster->exercise_column));
    if (!find_student(adjuster, row, &student, error))
        return false;
    if (!table_number(points, &adjustment.points))
        return error_usage(
            error,
            "%s:%zu: '%s' is not a number of points: write 7.5 to set the score, or +2 or -1 to change it",
            path, row->line, quote(adjuster, points));
    const char *next = table_text(row, adjuster->points_column + 1);
    if (adjuster->table.delimiter == ',' && *next && !next[strspn(next, "0123456789")] &&
        row->count >
            (adjuster->table.header.count ? adjuster->table.header.count : adjuster->reason_column + 1))
        return error_usage(error,
                           "%s:%zu: a comma parts %s from %s; write a decimal point, or quote the number",
                           path, row->line, points, next);
    points += *points == '\'';
    adjustment.relative = !isdigit((unsigned char)*points) && *points != '.' && *points != ',';
    double most = adjuster->plan->exercises[exercise].max_score;
    if (!adjustment.relative && adjustment.points > most + 1e-9)
        return error_usage(error,
                           "%s:%zu: %s is more than the exercise's %g points; write a bonus with a plus sign",
                           path, row->line, points, most);
    struct adjustment *kept = &adjuster->plan->students[student].entries[exercise].adjustment;
    if (kept->given && !adjustment.relative)
        return error_usage(
            error,
            "%s:%zu: an earlier row already adjusts this score; only changes with a sign can follow it", path,
            row->line);
    if (kept->given) {
        kept->points += adjustment.points;
        kept->reason = arena_printf(adjuster->arena, "%s%s%s", kept->reason,
                                    *kept->reason && *adjustment.reason ? "; " : "", adjustment.reason);
    } else {
        *kept = adjustment;
    }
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
    for (size_t i = 0; i < table->row_count; i++) {
        struct error problem;
        if (!read_row(adjuster, &table->rows[i], &problem))
            return error_usage(error, "%s", problem.message);
    }
    return true;
}

bool plan_adjust(struct arena *arena, struct class_plan *plan, const char *path, struct strings course,
                 struct error *error)
{
    for (size_t i = 0; i < plan->student_count; i++)
        for (size_t e = 0; e < plan->exercise_count; e++)
            plan->students[i].entries[e].adjustment = (struct adjustment){0};
    struct adjuster adjuster = {
        arena, arena_new(), plan, course, .exercise_column = 1, .points_column = 2, .reason_column = 3};
    adjuster.index = person_index_new(adjuster.scratch, plan->people, plan->student_count);
    bool read = table_read(adjuster.scratch, path, plan->encodings, &adjuster.table, error) &&
                read_rows(&adjuster, error);
    arena_free(adjuster.scratch);
    return read;
}

size_t plan_keep_adjustments(struct arena *arena, struct class_plan *plan, const struct class_plan *earlier)
{
    size_t kept = 0;
    for (size_t i = 0, old = 0; i < plan->student_count; i++) { // both are sorted by name
        while (old < earlier->student_count && strcmp(earlier->people[old].name, plan->people[i].name) < 0)
            old++;
        if (old == earlier->student_count || strcmp(earlier->people[old].name, plan->people[i].name) != 0)
            continue;
        for (size_t e = 0; e < plan->exercise_count; e++) {
            for (size_t was = 0; was < earlier->exercise_count; was++) {
                struct adjustment adjustment = earlier->students[old].entries[was].adjustment;
                if (!adjustment.given || strcmp(earlier->exercises[was].name, plan->exercises[e].name) != 0)
                    continue;
                adjustment.reason = arena_strdup(arena, adjustment.reason);
                plan->students[i].entries[e].adjustment = adjustment;
                kept++;
            }
        }
    }
    return kept;
}
