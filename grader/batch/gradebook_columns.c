#include "batch/gradebook_columns.h"

#include "base/text.h"
#include "intake/naming.h"

#include <stdlib.h>

enum {
    LONGEST_QUOTED = 120
};

const char *gradebook_heading(struct arena *arena, const struct gradebook *gradebook, size_t column)
{
    return text_excerpt(arena, bytes_of(table_text(&gradebook->table.header, column)), LONGEST_QUOTED);
}

static bool is_assignment(const struct gradebook *gradebook, size_t column)
{
    const struct table *table = &gradebook->table;
    const char *text = table->header.cells[column].text;
    if (table_column(table, COLUMN_MAXIMUM) != TABLE_NO_COLUMN &&
        table_column(table, COLUMN_POINTS) != TABLE_NO_COLUMN)
        return column == table_column(table, COLUMN_POINTS); // Moodle's worksheet
    if (export_is_computed(text) || (gradebook->points_possible &&
                                     *table_text(gradebook->points_possible, column) == '(')) // "(read only)"
        return false;
    for (size_t i = 0; gradebook->form->maximum_start && !strpbrk(text, "[<") && i < table->header.count; i++)
        if (export_maximum(table->header.cells[i].text) > 0)
            return false; // on a platform that heads its assignments with their points
    return *text && (table->roles[column] == COLUMN_UNKNOWN || table->roles[column] == COLUMN_POINTS ||
                     table->roles[column] == COLUMN_EXERCISE);
}

static double column_maximum(const struct gradebook *gradebook, size_t column)
{
    const struct table *table = &gradebook->table;
    double most = export_maximum(table_text(&table->header, column));
    if (gradebook->points_possible)
        table_number(table_text(gradebook->points_possible, column), &most);
    for (size_t i = 0; most == 0 && i < table->row_count; i++)
        table_number(table_text(&table->rows[i], table_column(table, COLUMN_MAXIMUM)), &most);
    return most;
}

static struct strings assignment_headings(struct arena *arena, const struct gradebook *gradebook)
{
    struct strings names = {0};
    for (size_t i = 0; i < gradebook->table.header.count; i++)
        if (is_assignment(gradebook, i))
            strings_add(arena, &names, arena_printf(arena, "'%s'", gradebook_heading(arena, gradebook, i)));
    return names;
}

static const struct gradebook_target *aim(struct arena *arena, struct gradebook *gradebook, size_t column,
                                          size_t exercise)
{
    size_t at = 0;
    while (at < gradebook->target_count && gradebook->targets[at].column != column)
        at++;
    if (at == gradebook->target_count)
        *ARENA_PUSH(arena, gradebook->targets, gradebook->target_count) =
            (struct gradebook_target){column, ARENA_ARRAY(arena, bool, gradebook->plan->exercise_count), 0,
                                      column_maximum(gradebook, column)};
    struct gradebook_target *target = &gradebook->targets[at];
    target->max_score += target->exercises[exercise] ? 0 : gradebook->plan->exercises[exercise].max_score;
    target->exercises[exercise] = true;
    return target;
}

// The one column whose heading is `words`, or else the one assignment whose heading holds them.
static size_t find_column(struct arena *arena, const struct gradebook *gradebook, const char *words)
{
    const struct table_row *header = &gradebook->table.header;
    const char *squashed = person_squash(arena, words);
    size_t found[3] = {0}, counts[3] = {0}, offset;
    for (size_t i = 0; i < header->count; i++) {
        const char *text = header->cells[i].text, *title = export_title(arena, text);
        bool fits[] = {
            strcmp(text, words) == 0,
            is_assignment(gradebook, i) && strcmp(person_squash(arena, title), squashed) == 0,
            is_assignment(gradebook, i) &&
                naming_exercise_within((struct strings){&words, 1}, title, &offset),
        };
        for (size_t way = 0; way < COUNT_OF(fits); way++) {
            counts[way] += fits[way];
            found[way] = fits[way] ? i : found[way];
        }
    }
    for (size_t way = 0; way < COUNT_OF(counts); way++)
        if (counts[way])
            return counts[way] == 1 ? found[way] : TABLE_NO_COLUMN;
    return TABLE_NO_COLUMN;
}

// The column that has the exercise's name or title, unless the name there is only the start of another's.
static size_t column_named_after(struct arena *arena, const struct gradebook *gradebook,
                                 const struct plan_exercise *exercise)
{
    size_t column = find_column(arena, gradebook, exercise->name), offset;
    const char *longest = naming_exercise_within(gradebook->request.course,
                                                 table_text(&gradebook->table.header, column), &offset);
    if (column == TABLE_NO_COLUMN ||
        (longest && strstr(longest, exercise->name) && strcmp(longest, exercise->name) != 0))
        return find_column(arena, gradebook, exercise->title);
    return column;
}

// All the exercises, or only those that the column is named after.
static void aim_all_at(struct arena *arena, struct gradebook *gradebook, size_t column)
{
    const struct class_plan *plan = gradebook->plan;
    const struct gradebook_target *target = NULL;
    for (size_t e = 0; e < plan->exercise_count; e++)
        if (column_named_after(arena, gradebook, &plan->exercises[e]) == column)
            target = aim(arena, gradebook, column, e);
    if (target)
        return;
    for (size_t e = 0; e < plan->exercise_count; e++)
        if (!plan->exercises[e].is_stray)
            target = aim(arena, gradebook, column, e);
    // A stray one adds to the scores of those who handed it in. With --scale it would lower everyone else's.
    for (size_t e = 0; target && !gradebook->request.scales && e < plan->exercise_count; e++)
        if (target->out_of == 0 || target->out_of > target->max_score)
            aim(arena, gradebook, column, e);
}

static bool aim_as_told(struct arena *arena, struct gradebook *gradebook, const char *told,
                        struct error *error)
{
    const struct class_plan *plan = gradebook->plan;
    char *words = arena_strdup(arena, told), *names = NULL;
    size_t column = find_column(arena, gradebook, words);
    if (column == TABLE_NO_COLUMN && (names = strrchr(words, '='))) {
        *names++ = '\0';
        column = find_column(arena, gradebook, words);
    }
    if (column == TABLE_NO_COLUMN)
        return error_usage(error, "--column: no single column of %s is headed '%s'. Its assignments are %s",
                           gradebook->table.path, words,
                           strings_join(arena, assignment_headings(arena, gradebook), ", "));
    if (!names)
        aim_all_at(arena, gradebook, column);
    for (const char *name; names && (name = strsep(&names, "+,"));) {
        size_t e = 0;
        while (e < plan->exercise_count &&
               strcmp(person_squash(arena, name), person_squash(arena, plan->exercises[e].name)) != 0)
            e++;
        if (e == plan->exercise_count)
            return error_usage(error, "--column: '%s' is not one of this batch's exercises", name);
        aim(arena, gradebook, column, e);
    }
    return true;
}

// The only assignment, unless it is named after an exercise of the course that this batch does not have.
static size_t only_column(struct arena *arena, const struct gradebook *gradebook)
{
    size_t only = TABLE_NO_COLUMN, offset;
    for (size_t i = 0; i < gradebook->table.header.count; i++) {
        if (is_assignment(gradebook, i) && only != TABLE_NO_COLUMN)
            return TABLE_NO_COLUMN;
        only = is_assignment(gradebook, i) ? i : only;
    }
    bool is_named_after_ours = false;
    for (size_t e = 0; e < gradebook->plan->exercise_count; e++)
        is_named_after_ours |= column_named_after(arena, gradebook, &gradebook->plan->exercises[e]) == only;
    const char *title = export_title(arena, table_text(&gradebook->table.header, only));
    const char *named = naming_exercise_within(gradebook->request.course, title, &offset);
    return is_named_after_ours || !named || strlen(named) < strlen(title) - ends_with(title, " ")
               ? only
               : TABLE_NO_COLUMN;
}

// A column for each exercise, by its name or title; or the only assignment for them all.
static bool aim_by_headings(struct arena *arena, struct gradebook *gradebook, struct error *error)
{
    const struct class_plan *plan = gradebook->plan;
    struct strings assignments = assignment_headings(arena, gradebook);
    if (assignments.count == 0)
        return error_usage(error, "%s has no column for an assignment; export it again after adding one",
                           gradebook->table.path);
    size_t only = only_column(arena, gradebook);
    if (only != TABLE_NO_COLUMN) {
        aim_all_at(arena, gradebook, only);
        return true;
    }
    for (size_t e = 0; e < plan->exercise_count; e++) {
        size_t column = column_named_after(arena, gradebook, &plan->exercises[e]);
        if (column != TABLE_NO_COLUMN)
            aim(arena, gradebook, column, e);
        else if (!plan->exercises[e].is_stray)
            return error_usage(error,
                               "no single column of %s is named after %s. Choose one with --column HEADING; "
                               "its assignments are %s",
                               gradebook->table.path, plan->exercises[e].name,
                               strings_join(arena, assignments, ", "));
    }
    return true;
}

// By its words, or else as the first row above the students that has a number.
static const struct table_row *find_points_possible(const struct gradebook *gradebook)
{
    const struct table *table = &gradebook->table;
    bool is_above = true;
    for (size_t i = 0; i < table->row_count; i++) {
        is_above &= !*gradebook->rows.people[i].name;
        for (size_t at = 0; !*gradebook->rows.people[i].name && at < table->rows[i].count; at++)
            if (table_names_maximum(table->rows[i].cells[at].text) ||
                (is_above && table_number(table->rows[i].cells[at].text, &(double){0})))
                return &table->rows[i];
    }
    return NULL;
}

static int compare_targets(const void *first, const void *second)
{
    const struct gradebook_target *a = first, *b = second;
    return (a->column > b->column) - (a->column < b->column);
}

static bool aim_columns(struct arena *arena, struct gradebook *gradebook, struct error *error)
{
    const struct gradebook_request *request = &gradebook->request;
    for (size_t i = 0; i < request->columns.count; i++)
        if (!aim_as_told(arena, gradebook, request->columns.items[i], error))
            return false;
    if (request->columns.count == 0 && !aim_by_headings(arena, gradebook, error))
        return false;
    qsort(gradebook->targets, gradebook->target_count, sizeof *gradebook->targets, compare_targets);
    for (size_t i = 0; request->scales && i < gradebook->target_count; i++)
        if (gradebook->targets[i].out_of <= 0)
            return error_usage(error, "--scale: %s does not say what '%s' is out of", request->path,
                               gradebook_heading(arena, gradebook, gradebook->targets[i].column));
    return true;
}

struct gradebook *gradebook_open(struct arena *arena, const struct class_plan *plan,
                                 const struct gradebook_request *request, struct error *error)
{
    struct gradebook *gradebook = ARENA_NEW(arena, struct gradebook);
    *gradebook = (struct gradebook){.plan = plan, .request = *request};
    if (!table_read(arena, request->path, plan->encodings, &gradebook->table, error))
        return NULL;
    if (gradebook->table.header.count < 2) {
        error_usage(error,
                    "%s is not a gradebook: it needs a header with a column such as Student, Identifier, "
                    "Full name or Email address",
                    request->path);
        return NULL;
    }
    gradebook->form = export_form_of(&gradebook->table);
    gradebook->rows = table_pair_people(arena, &gradebook->table, plan->people, plan->student_count);
    gradebook->points_possible = find_points_possible(gradebook);
    return aim_columns(arena, gradebook, error) ? gradebook : NULL;
}
