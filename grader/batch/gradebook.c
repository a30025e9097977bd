// A zero for missing work is written only when it is sure: while any work has not found its row, it may be
// that student's. And nothing that a person entered is replaced without being listed.

#include "base/text.h"
#include "batch/gradebook_columns.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

enum {
    LONGEST_QUOTED = 300
};

enum listing {
    LIST_UNPLACED,
    LIST_GROUPS,
    LIST_WITHHELD,
    LIST_MISNAMED,
    LIST_STRANGERS,
    LIST_NAMESAKES,
    LIST_UNGRADED,
    LIST_EXCUSED,
    LIST_TO_EXCUSE,
    LIST_KEPT,
    LIST_REPLACED,
    LIST_COMMENTS,
    LIST_COUNT
};

static const char *const titles[LIST_COUNT] = {
    [LIST_UNPLACED] = "Graded, but did not match any row",
    [LIST_GROUPS] = "Look like the work of groups whose other members are not known",
    [LIST_WITHHELD] = "Given no zero for missing work, since it may be among the work that has no row",
    [LIST_MISNAMED] = "Given no zero, since a source that is named after no exercise may be the answer",
    [LIST_STRANGERS] = "Left as they were, since they did not match any submission",
    [LIST_NAMESAKES] = "Left as they were, since they cannot be told from a namesake",
    [LIST_UNGRADED] = "Left as they were, since they are wholly or partly ungraded",
    [LIST_EXCUSED] = "Left excused",
    [LIST_TO_EXCUSE] = "To be excused on the platform, since its import cannot do that",
    [LIST_KEPT] = "Handed in nothing, and keep what their cells hold",
    [LIST_REPLACED] = "Had text or a higher mark, which is replaced",
    [LIST_COMMENTS] = "Keep the comments that they have",
};

struct filling {
    struct arena *arena;
    const struct gradebook *gradebook;
    const struct mark *marks;
    char decimal_mark;
    bool withholds_zeros;
    struct buffer out;
    size_t copied;  // of the table's text
    size_t *filled; // for each target
    struct strings lists[LIST_COUNT];
};

// What a student has for one column.
struct tally {
    double score, max_score; // less what is excused
    bool is_ungraded, is_misnamed, has_work, has_excuse, is_owed;
};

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

static struct tally tally_of(const struct filling *filling, const struct gradebook_target *target,
                             size_t student)
{
    const struct class_plan *plan = filling->gradebook->plan;
    struct tally tally = {0};
    for (size_t e = 0; e < plan->exercise_count; e++) {
        const struct mark *mark = mark_of(plan, filling->marks, student, e);
        if (!target->exercises[e])
            continue;
        bool is_absent = mark->status == MARK_MISSING && !mark->is_by_hand;
        tally.is_ungraded |= mark->status == MARK_UNGRADED;
        tally.is_misnamed |=
            is_absent && !plan->exercises[e].is_stray && plan->students[student].entries[e].may_be_misnamed;
        tally.is_owed |= is_absent && !plan->exercises[e].is_stray;
        tally.has_work |= !is_absent && mark->status != MARK_EXCUSED;
        tally.has_excuse |= mark->status == MARK_EXCUSED;
        tally.score += mark_has_number(mark) ? mark->score : 0;
        tally.max_score += mark->status == MARK_EXCUSED ? 0 : plan->exercises[e].max_score;
    }
    return tally;
}

// Returns NULL, for a cell that stays as it is.
static const char *list(struct filling *filling, enum listing listing, const char *text)
{
    struct strings *names = &filling->lists[listing];
    if (names->count == 0 || names->items[names->count - 1] != text)
        strings_add(filling->arena, names, text);
    return NULL;
}

static const char *format_score(const struct filling *filling, double score)
{
    char *text = table_format_number(filling->arena, score), *point = strchr(text, '.');
    if (point)
        *point = filling->decimal_mark;
    return text;
}

static bool says_excused(const char *text)
{
    return strcasecmp(text, "EX") == 0 || strcasecmp(text, "Excused") == 0 || strcasecmp(text, "Exempt") == 0;
}

// NULL to leave the cell as it is.
static const char *score_for(struct filling *filling, const struct gradebook_target *target, size_t row)
{
    struct arena *arena = filling->arena;
    const struct gradebook *gradebook = filling->gradebook;
    const char *name = gradebook->rows.people[row].name,
               *held = table_text(&gradebook->table.rows[row], target->column);
    struct tally tally = tally_of(filling, target, gradebook->rows.pairings[row].found);
    bool is_excused = tally.has_excuse && !tally.has_work && !tally.is_owed;
    if (says_excused(held))
        return list(filling, LIST_EXCUSED, name);
    if (tally.is_ungraded || tally.is_misnamed)
        return list(filling, tally.is_ungraded ? LIST_UNGRADED : LIST_MISNAMED, name);
    if (is_excused && !gradebook->form->excused)
        return list(filling, LIST_TO_EXCUSE, name);
    double score = tally.score, before = 0;
    if (tally.max_score > 0 && (gradebook->request.scales || tally.has_excuse))
        score = round(100 * score * (gradebook->request.scales ? target->out_of : target->max_score) /
                      tally.max_score) /
                100;
    const char *text = is_excused ? gradebook->form->excused : format_score(filling, score);
    bool is_empty = !*held || strcmp(held, "-") == 0; // as Moodle writes it
    bool is_precious = !is_empty && (!table_number(held, &before) || before > score + 0.005);
    const char *cell = arena_printf(arena, "%s, in '%s': %s", name,
                                    gradebook_heading(arena, gradebook, target->column), held);
    if (!tally.has_work && !is_excused && (!tally.is_owed || is_precious || filling->withholds_zeros))
        return !tally.is_owed ? NULL
               : is_precious  ? list(filling, LIST_KEPT, cell)
                              : list(filling, LIST_WITHHELD, name);
    if (is_precious)
        list(filling, LIST_REPLACED, arena_printf(arena, "%s is now %s", cell, text));
    return strchr(text, gradebook->table.delimiter) ? arena_printf(arena, "\"%s\"", text) : text;
}

// Moodle reads the comment as HTML. One that begins as ours do is from an earlier run.
static const char *comment_for(struct filling *filling, size_t row, size_t column)
{
    const struct gradebook *gradebook = filling->gradebook;
    const struct class_plan *plan = gradebook->plan;
    const char *held = table_text(&gradebook->table.rows[row], column);
    struct buffer comment = {0}, cell = {0};
    bool is_ours = !*held;
    for (size_t e = 0; e < plan->exercise_count; e++) {
        const struct mark *mark = mark_of(plan, filling->marks, gradebook->rows.pairings[row].found, e);
        is_ours |= starts_with(held, arena_printf(filling->arena, "%s: ", plan->exercises[e].name));
        if (!gradebook->targets->exercises[e] ||
            (plan->exercises[e].is_stray && mark->status == MARK_MISSING))
            continue;
        buffer_add_string(&comment, comment.size ? " " : "");
        for (const char *at = mark->summary; *at; at++)
            buffer_printf(&comment,
                          *at == '<'   ? "&lt;"
                          : *at == '>' ? "&gt;"
                          : *at == '&' ? "&amp;"
                                       : "%c",
                          *at);
    }
    table_write_cell(&cell, comment.size ? comment.data : "");
    buffer_free(&comment);
    const char *text = buffer_take(&cell, filling->arena).data;
    return is_ours ? text : list(filling, LIST_COMMENTS, gradebook->rows.people[row].name);
}

static void copy_up_to(struct filling *filling, size_t offset)
{
    buffer_add(&filling->out, filling->gradebook->table.text.data + filling->copied,
               offset - filling->copied);
    filling->copied = offset;
}

// From left to right. `count` is the row's cells so far: a spreadsheet may have dropped the empty ones at the
// end.
static void put_cell(struct filling *filling, const struct table_row *row, size_t column, const char *text,
                     size_t *count)
{
    copy_up_to(filling, column < row->count ? row->cells[column].start : row->cells[row->count - 1].end);
    for (; *count <= column; ++*count)
        buffer_add_char(&filling->out, filling->gradebook->table.delimiter);
    buffer_add_string(&filling->out, text);
    if (column < row->count)
        filling->copied = row->cells[column].end;
}

static void fill_row(struct filling *filling, size_t index)
{
    const struct gradebook *gradebook = filling->gradebook;
    const struct table_row *row = &gradebook->table.rows[index];
    size_t count = row->count, comments = table_column(&gradebook->table, COLUMN_REASON);
    const char *text = NULL;
    for (size_t i = 0; i < gradebook->target_count; i++) {
        if ((text = score_for(filling, &gradebook->targets[i], index))) {
            put_cell(filling, row, gradebook->targets[i].column, text, &count);
            filling->filled[i]++;
        }
    }
    bool takes_comments = (gradebook->table.is_worksheet || gradebook->form->takes_comments) &&
                          gradebook->target_count == 1 && comments != TABLE_NO_COLUMN &&
                          comments > gradebook->targets->column;
    if (text && takes_comments && (text = comment_for(filling, index, comments)) && *text)
        put_cell(filling, row, comments, text, &count);
}

static bool has_handed_in(const struct class_plan *plan, size_t student)
{
    for (size_t e = 0; e < plan->exercise_count; e++)
        if (plan->students[student].entries[e].kind != CHOICE_MISSING ||
            plan->students[student].entries[e].may_be_misnamed)
            return true;
    return false;
}

// Canvas names a group's work after the group, and gives it the number of one member.
static bool is_group(struct arena *arena, const struct gradebook *gradebook, size_t row)
{
    const struct class_plan *plan = gradebook->plan;
    size_t student = gradebook->rows.pairings[row].found, found;
    struct person named = gradebook->rows.people[row];
    if (plan->students[student].has_listed_group || gradebook->rows.is_listed_group[student] ||
        !has_handed_in(plan, student))
        return false;
    if (!plan->layout || strcmp(plan->layout, "Canvas") != 0 ||
        gradebook->rows.pairings[row].match != PERSON_BY_ID)
        return plan->students[student].is_group;
    const char *name = plan->people[student].name;
    struct person in_download = {
        .name = arena_strndup(arena, name, strcspn(name, " "))}; // less a namesake's number
    struct bytes ascii;                                          // older versions drop other letters
    text_convert(arena, bytes_of(named.name), "UTF-8", "ASCII//IGNORE", &ascii);
    named.aliases = (struct strings){0};
    strings_extend(arena, &named.aliases, gradebook->rows.people[row].aliases);
    strings_add(arena, &named.aliases, ascii.data);
    return strcmp(in_download.name, named.id) != 0 &&
           !starts_with(person_squash(arena, named.name), person_squash(arena, in_download.name)) &&
           person_find(person_index_new(arena, &named, 1), &in_download, &found) == PERSON_UNKNOWN;
}

static void find_doubts(struct filling *filling)
{
    const struct gradebook *gradebook = filling->gradebook;
    const struct class_plan *plan = gradebook->plan;
    bool *placed = ARENA_ARRAY(filling->arena, bool, plan->student_count), lacks_some = false;
    for (size_t i = 0; i < gradebook->table.row_count; i++) {
        const struct person_pairing *pairing = &gradebook->rows.pairings[i];
        const char *name = gradebook->rows.people[i].name;
        lacks_some |= *name && strcmp(name, "Student, Test") != 0 &&
                      (pairing->match <= PERSON_AMBIGUOUS || !has_handed_in(plan, pairing->found));
        if (pairing->match <= PERSON_AMBIGUOUS) {
            if (*name)
                list(filling, pairing->match == PERSON_UNKNOWN ? LIST_STRANGERS : LIST_NAMESAKES, name);
            continue;
        }
        placed[pairing->found] = true;
        struct arena *brief = arena_new();
        if (is_group(brief, gradebook, i))
            list(filling, LIST_GROUPS,
                 arena_printf(filling->arena, "%s, in the row of %s", plan->people[pairing->found].name,
                              name));
        arena_free(brief);
    }
    for (size_t i = 0; i < plan->student_count; i++)
        if (!placed[i] && has_handed_in(plan, i))
            list(filling, LIST_UNPLACED, plan->people[i].name);
    if (!lacks_some)
        filling->lists[LIST_GROUPS].count = 0;
    filling->withholds_zeros =
        filling->lists[LIST_UNPLACED].count || filling->lists[LIST_GROUPS].count || plan->unowned_count;
}

static const char *describe_doubt(const struct filling *filling)
{
    const struct strings *lists = filling->lists;
    if (lists[LIST_UNPLACED].count)
        return "some graded work matches no row of the gradebook. Give a --roster that has both the "
               "download's names and "
               "the gradebook's, with a 'group' column for groups, or leave that work out with --ignore";
    if (lists[LIST_GROUPS].count && (lists[LIST_WITHHELD].count || lists[LIST_STRANGERS].count))
        return "the other members of some groups may lack their grade. Give a --roster with a 'group' "
               "column, or give "
               "the marks, zeros too, with --adjust";
    if (lists[LIST_WITHHELD].count)
        return "some files of the download are nobody's, so no zero was written. Move them, or leave them "
               "out with --ignore";
    return lists[LIST_MISNAMED].count
               ? "some sources are named after no exercise. Rename them, name the exercise with "
                 "--exercise, or give the marks with --adjust"
               : NULL;
}

static void print_target(const struct filling *filling, const struct gradebook_target *target, size_t filled)
{
    const struct gradebook *gradebook = filling->gradebook;
    struct strings names = {0};
    for (size_t e = 0; e < gradebook->plan->exercise_count; e++)
        if (target->exercises[e])
            strings_add(filling->arena, &names, gradebook->plan->exercises[e].name);
    printf("  '%s' has %s for %zu student%s.\n", gradebook_heading(filling->arena, gradebook, target->column),
           strings_join(filling->arena, names, " + "), filled, text_plural(filled));
    if (target->out_of > 0 && fabs(target->out_of - target->max_score) > 1e-6)
        printf(gradebook->request.scales
                   ? "  The scores are scaled from %g points to its %g.\n"
                   : "  Warning: the scores are out of %g, but that column is out of %g. "
                     "Give --scale to convert them.\n",
               target->max_score, target->out_of);
}

static void print_account(const struct filling *filling)
{
    const struct gradebook *gradebook = filling->gradebook;
    printf("\nIn " GRADEBOOK_NAME ":\n");
    for (size_t i = 0; i < gradebook->target_count; i++)
        print_target(filling, &gradebook->targets[i], filling->filled[i]);
    for (size_t e = 0; e < gradebook->plan->exercise_count; e++) {
        const struct plan_exercise *exercise = &gradebook->plan->exercises[e];
        bool is_in = false;
        for (size_t i = 0; i < gradebook->target_count; i++)
            is_in |= gradebook->targets[i].exercises[e];
        if (!is_in)
            printf("  No column has %s; --column 'HEADING=%s' gives it one.\n", exercise->name,
                   exercise->name);
        else if (exercise->is_stray)
            printf("  Few handed in %s, so it costs the others nothing. If it is another assignment's, name "
                   "this one's with --exercise.\n",
                   exercise->name);
    }
    for (size_t i = 0; i < LIST_COUNT; i++) {
        if (filling->lists[i].count)
            printf("  %s (%zu):\n", titles[i], filling->lists[i].count);
        for (size_t at = 0; at < filling->lists[i].count; at++)
            printf("    %s\n",
                   text_excerpt(filling->arena, bytes_of(filling->lists[i].items[at]), LONGEST_QUOTED));
    }
}

bool gradebook_write(const struct gradebook *gradebook, const struct store *store, const struct mark *marks,
                     const char **doubt, struct error *error)
{
    struct arena *arena = arena_new();
    const struct table *table = &gradebook->table;
    struct filling filling = {arena, gradebook, marks, find_decimal_mark(table),
                              .filled = ARENA_ARRAY(arena, size_t, gradebook->target_count)};
    find_doubts(&filling);
    for (size_t i = 0; i < table->row_count; i++)
        if (gradebook->rows.pairings[i].match > PERSON_AMBIGUOUS &&
            gradebook->plan->students[gradebook->rows.pairings[i].found].covered)
            fill_row(&filling, i);
    copy_up_to(&filling, table->text.size);
    struct bytes filled = buffer_take(&filling.out, arena);
    bool written =
        !table->encoding ||
        text_convert(arena, filled, "UTF-8", arena_printf(arena, "%s//TRANSLIT", table->encoding), &filled) ||
        error_usage(error, "%s cannot be written in %s again; save it as UTF-8", table->path,
                    table->encoding);
    if ((written = written && store_write(store, GRADEBOOK_NAME, filled, error)))
        print_account(&filling);
    *doubt = describe_doubt(&filling);
    arena_free(arena);
    return written;
}
