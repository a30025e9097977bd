#include "batch/gradebook.h"

#include "base/text.h"
#include "batch/table_people.h"
#include "intake/naming.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum {
    LONGEST_QUOTED = 120
};

// A column, and the exercises whose sum goes into it.
struct target {
    size_t column;
    bool *exercises;
    double max_score;
};

struct gradebook {
    const struct class_plan *plan;
    struct table table;
    bool scales;
    struct target *targets; // from left to right
    size_t target_count;
    struct row_people rows;
    const struct table_row *points_possible;
    char decimal_mark;
};

static const char *heading(struct arena *arena, const struct gradebook *gradebook, size_t column)
{
    return text_excerpt(arena, bytes_of(table_text(&gradebook->table.header, column)), LONGEST_QUOTED);
}

// Canvas ends an assignment's heading in its number: "Lab 1 (4711)".
static size_t length_less_number(const char *text)
{
    const char *open = strrchr(text, '(');
    size_t digits = open ? strspn(open + 1, "0123456789") : 0;
    return digits && strcmp(open + 1 + digits, ")") == 0 ? (size_t)(open - text) : strlen(text);
}

static bool is_assignment(const struct gradebook *gradebook, size_t column)
{
    static const char *const computed[] = {
        "Current Score", "Final Score", "Current Points", "Final Points",    "Current Grade",
        "Final Grade",   "Override ",   "Course total",   " total (",        "(Feedback)",
        "(Percentage)",  "(Letter)",    "Weighted Total", "Total [Total Pts"};
    const struct table *table = &gradebook->table;
    const char *text = table->header.cells[column].text;
    if (table_column(table, COLUMN_MAXIMUM) != TABLE_NO_COLUMN &&
        table_column(table, COLUMN_POINTS) != TABLE_NO_COLUMN)
        return column == table_column(table, COLUMN_POINTS); // Moodle's worksheet
    for (size_t i = 0; length_less_number(text) == strlen(text) && i < COUNT_OF(computed); i++)
        if (strcasestr(text, computed[i]))
            return false;
    if (gradebook->points_possible && strstr(table_text(gradebook->points_possible, column), "read only"))
        return false;
    return *text && (table->roles[column] == COLUMN_UNKNOWN || table->roles[column] == COLUMN_POINTS ||
                     table->roles[column] == COLUMN_EXERCISE);
}

static struct strings assignment_headings(struct arena *arena, const struct gradebook *gradebook)
{
    struct strings names = {0};
    for (size_t i = 0; i < gradebook->table.header.count; i++)
        if (is_assignment(gradebook, i))
            strings_add(arena, &names, arena_printf(arena, "'%s'", heading(arena, gradebook, i)));
    return names;
}

static void aim(struct arena *arena, struct gradebook *gradebook, size_t column, size_t exercise)
{
    size_t at = 0;
    while (at < gradebook->target_count && gradebook->targets[at].column != column)
        at++;
    if (at == gradebook->target_count)
        *ARENA_PUSH(arena, gradebook->targets, gradebook->target_count) =
            (struct target){column, ARENA_ARRAY(arena, bool, gradebook->plan->exercise_count), 0};
    struct target *target = &gradebook->targets[at];
    target->max_score += target->exercises[exercise] ? 0 : gradebook->plan->exercises[exercise].max_score;
    target->exercises[exercise] = true;
}

// The one column whose heading is `words`, or else the one assignment whose heading holds them.
static size_t find_column(struct arena *arena, const struct gradebook *gradebook, const char *words)
{
    const struct table_row *header = &gradebook->table.header;
    const char *squashed = person_squash(arena, words);
    size_t found[3] = {0}, counts[3] = {0}, offset;
    for (size_t i = 0; i < header->count; i++) {
        const char *text = header->cells[i].text,
                   *title = arena_strndup(arena, text, length_less_number(text));
        bool fits[] = {
            strcmp(text, words) == 0,
            is_assignment(gradebook, i) && strcmp(person_squash(arena, title), squashed) == 0,
            is_assignment(gradebook, i) && naming_exercise_within((struct strings){&words, 1}, text, &offset),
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
    for (size_t e = 0; !names && e < plan->exercise_count; e++)
        aim(arena, gradebook, column, e);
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

// A column for each exercise, by its name or title; or the only assignment for them all.
static bool aim_by_headings(struct arena *arena, struct gradebook *gradebook, struct error *error)
{
    const struct class_plan *plan = gradebook->plan;
    struct strings assignments = assignment_headings(arena, gradebook), names = {0};
    if (assignments.count == 0)
        return error_usage(error, "%s has no column for an assignment; export it again after adding one",
                           gradebook->table.path);
    for (size_t e = 0; e < plan->exercise_count; e++)
        strings_add(arena, &names, plan->exercises[e].name);
    for (size_t e = 0; e < plan->exercise_count; e++) {
        size_t column = find_column(arena, gradebook, plan->exercises[e].name), offset;
        const char *text = table_text(&gradebook->table.header, column);
        const char *longest = naming_exercise_within(names, text, &offset);
        if (column == TABLE_NO_COLUMN ||
            (longest && starts_with(longest, names.items[e]) && longest != names.items[e]))
            column = find_column(arena, gradebook, plan->exercises[e].title);
        for (size_t i = 0; assignments.count == 1 && i < gradebook->table.header.count; i++)
            column = is_assignment(gradebook, i) ? i : column;
        if (column == TABLE_NO_COLUMN)
            return error_usage(error,
                               "no single column of %s is named after %s. Choose one with --column HEADING; "
                               "its assignments are %s",
                               gradebook->table.path, plan->exercises[e].name,
                               strings_join(arena, assignments, ", "));
        aim(arena, gradebook, column, e);
    }
    return true;
}

// As the file's own numbers have it. Without any, semicolons go with decimal commas.
static char find_decimal_mark(const struct table *table)
{
    size_t commas = 0, points = 0;
    for (const struct table_row *row = table->rows; row < table->rows + table->row_count; row++) {
        for (size_t i = 0; i < row->count && i < table->header.count; i++) {
            double number;
            if (!heading_names_people(table->roles[i]) && table->roles[i] != COLUMN_GROUP &&
                table_number(row->cells[i].text, &number)) {
                commas += strchr(row->cells[i].text, ',') != NULL;
                points += strchr(row->cells[i].text, '.') != NULL;
            }
        }
    }
    return commas > points || (points == 0 && table->delimiter == ';') ? ',' : '.';
}

static const struct table_row *find_points_possible(const struct table *table)
{
    for (const struct table_row *row = table->rows; row < table->rows + table->row_count; row++)
        if (strcasecmp(table_text(row, table_column(table, COLUMN_NAME)), "Points Possible") == 0)
            return row;
    return NULL;
}

static int compare_targets(const void *first, const void *second)
{
    const struct target *a = first, *b = second;
    return (a->column > b->column) - (a->column < b->column);
}

// What the gradebook says that the column is out of; 0 if it does not say.
static double column_maximum(const struct gradebook *gradebook, size_t column)
{
    const struct table *table = &gradebook->table;
    const char *blackboard = strstr(table_text(&table->header, column), "[Total Pts: ");
    double most = blackboard ? strtod(blackboard + strlen("[Total Pts: "), NULL) : 0;
    if (gradebook->points_possible)
        table_number(table_text(gradebook->points_possible, column), &most);
    else if (table->row_count)
        table_number(table_text(table->rows, table_column(table, COLUMN_MAXIMUM)), &most);
    return most;
}

struct gradebook *gradebook_open(struct arena *arena, const struct class_plan *plan, const char *path,
                                 struct strings columns, bool scales, struct error *error)
{
    struct gradebook *gradebook = ARENA_NEW(arena, struct gradebook);
    gradebook->plan = plan;
    gradebook->scales = scales;
    if (!table_read(arena, path, plan->encodings, &gradebook->table, error))
        return NULL;
    if (gradebook->table.header.count < 2) {
        error_usage(error,
                    "%s is not a gradebook: it needs a header with a column such as Student, Identifier, "
                    "Full name or Email address",
                    path);
        return NULL;
    }
    gradebook->decimal_mark = find_decimal_mark(&gradebook->table);
    gradebook->points_possible = find_points_possible(&gradebook->table);
    gradebook->rows = table_pair_people(arena, &gradebook->table, plan->people, plan->student_count);
    for (size_t i = 0; i < columns.count; i++)
        if (!aim_as_told(arena, gradebook, columns.items[i], error))
            return NULL;
    if (columns.count == 0 && !aim_by_headings(arena, gradebook, error))
        return NULL;
    qsort(gradebook->targets, gradebook->target_count, sizeof *gradebook->targets, compare_targets);
    for (size_t i = 0; scales && i < gradebook->target_count; i++) {
        if (column_maximum(gradebook, gradebook->targets[i].column) <= 0) {
            error_usage(error, "--scale: %s does not say what '%s' is out of", path,
                        heading(arena, gradebook, gradebook->targets[i].column));
            return NULL;
        }
    }
    return gradebook;
}

struct filling {
    struct arena *arena;
    const struct gradebook *gradebook;
    const struct mark *marks;
    struct buffer out;
    size_t copied;  // of the table's text
    size_t *filled; // for each target
    struct strings ungraded, excused;
};

// NULL to leave the cell as it is.
static const char *score_for(struct filling *filling, const struct target *target, size_t row)
{
    const struct gradebook *gradebook = filling->gradebook;
    const char *name = gradebook->rows.people[row].name;
    double sum = 0;
    if (strcasecmp(table_text(&gradebook->table.rows[row], target->column), "EX") == 0) {
        strings_add(filling->arena, &filling->excused, name);
        return NULL;
    }
    for (size_t e = 0; e < gradebook->plan->exercise_count; e++) {
        const struct mark *mark =
            mark_of(gradebook->plan, filling->marks, gradebook->rows.pairings[row].found, e);
        if (target->exercises[e] && (mark->status == MARK_UNGRADED || mark->is_partial)) {
            strings_add(filling->arena, &filling->ungraded, name);
            return NULL;
        }
        sum += target->exercises[e] ? mark->score : 0;
    }
    if (gradebook->scales && target->max_score > 0)
        sum = round(100 * sum * column_maximum(gradebook, target->column) / target->max_score) / 100;
    char *text = table_format_number(filling->arena, sum), *point = strchr(text, '.');
    if (point)
        *point = gradebook->decimal_mark;
    return strchr(text, gradebook->table.delimiter) ? arena_printf(filling->arena, "\"%s\"", text) : text;
}

static void copy_up_to(struct filling *filling, size_t offset)
{
    buffer_add(&filling->out, filling->gradebook->table.text.data + filling->copied,
               offset - filling->copied);
    filling->copied = offset;
}

static void fill_row(struct filling *filling, size_t index)
{
    const struct gradebook *gradebook = filling->gradebook;
    const struct table_row *row = &gradebook->table.rows[index];
    size_t count = row->count; // a spreadsheet may have dropped the empty cells at the end
    for (size_t i = 0; i < gradebook->target_count; i++) {
        size_t column = gradebook->targets[i].column;
        const char *score = score_for(filling, &gradebook->targets[i], index);
        if (!score)
            continue;
        copy_up_to(filling, column < row->count ? row->cells[column].start : row->cells[row->count - 1].end);
        for (; count <= column; count++)
            buffer_add_char(&filling->out, gradebook->table.delimiter);
        buffer_add_string(&filling->out, score);
        if (column < row->count)
            filling->copied = row->cells[column].end;
        filling->filled[i]++;
    }
}

static void print_list(struct arena *arena, const char *title, struct strings names)
{
    if (names.count)
        printf("  %s (%zu):\n", title, names.count);
    for (size_t i = 0; i < names.count; i++)
        printf("    %s\n", text_excerpt(arena, bytes_of(names.items[i]), LONGEST_QUOTED));
}

static void print_targets(const struct filling *filling)
{
    const struct gradebook *gradebook = filling->gradebook;
    printf("\nIn " GRADEBOOK_NAME ":\n");
    for (size_t i = 0; i < gradebook->target_count; i++) {
        const struct target *target = &gradebook->targets[i];
        struct strings names = {0};
        for (size_t e = 0; e < gradebook->plan->exercise_count; e++)
            if (target->exercises[e])
                strings_add(filling->arena, &names, gradebook->plan->exercises[e].name);
        printf("  '%s' has %s for %zu student%s.\n", heading(filling->arena, gradebook, target->column),
               strings_join(filling->arena, names, " + "), filling->filled[i],
               text_plural(filling->filled[i]));
        double most = column_maximum(gradebook, target->column);
        if (most > 0 && fabs(most - target->max_score) > 1e-6)
            printf(gradebook->scales ? "  The scores are scaled from %g points to its %g.\n"
                                     : "  Warning: the scores are out of %g, but that column is out of %g. "
                                       "Give --scale to convert them.\n",
                   target->max_score, most);
    }
}

bool gradebook_write(const struct gradebook *gradebook, const struct store *store, const struct mark *marks,
                     struct error *error)
{
    struct arena *arena = arena_new();
    const struct class_plan *plan = gradebook->plan;
    struct filling filling = {arena, gradebook, marks,
                              .filled = ARENA_ARRAY(arena, size_t, gradebook->target_count)};
    struct strings strangers = {0}, namesakes = {0}, absent = {0};
    bool *placed = ARENA_ARRAY(arena, bool, plan->student_count);
    for (size_t i = 0; i < gradebook->table.row_count; i++) {
        const struct person_pairing *pairing = &gradebook->rows.pairings[i];
        if (pairing->match > PERSON_AMBIGUOUS &&
            (placed[pairing->found] = plan->students[pairing->found].covered))
            fill_row(&filling, i);
        else if (pairing->match <= PERSON_AMBIGUOUS && *gradebook->rows.people[i].name)
            strings_add(arena, pairing->match == PERSON_UNKNOWN ? &strangers : &namesakes,
                        gradebook->rows.people[i].name);
    }
    copy_up_to(&filling, gradebook->table.text.size);
    for (size_t i = 0; i < plan->student_count; i++)
        if (!placed[i] && plan->students[i].covered)
            strings_add(arena, &absent, plan->people[i].name);
    struct bytes filled = buffer_take(&filling.out, arena);
    if (gradebook->table.encoding)
        text_convert(arena, filled, "UTF-8", gradebook->table.encoding, &filled);
    bool written = store_write(store, GRADEBOOK_NAME, filled, error);
    if (written) {
        print_targets(&filling);
        print_list(arena, "Graded, but did not match any row", absent);
        print_list(arena, "Left as they were, since they did not match any submission", strangers);
        print_list(arena, "Left as they were, since they cannot be told from a namesake", namesakes);
        print_list(arena, "Left as they were, since they are wholly or partly ungraded", filling.ungraded);
        print_list(arena, "Left excused", filling.excused);
    }
    arena_free(arena);
    return written;
}
