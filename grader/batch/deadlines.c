#include "batch/deadlines.h"

#include "base/text.h"
#include "batch/table_people.h"

enum {
    LONGEST_QUOTED = 100
};

struct calendar {
    struct arena *arena, *scratch;
    const struct plan_request *request;
    const struct roster *roster;
    struct class_plan *plan;
    struct moment *dues;
    bool *is_particular; // the deadline is from a row that names the exercise
};

// Moodle's is like "Submitted for grading - 2 days 3 hours late - Extension granted until: TIME", translated.
static void read_status(struct arena *arena, const char *status, struct hand_in *told,
                        struct moment *extension)
{
    for (const char *part = strstr(status, " - "), *end; part; part = end) {
        part += strlen(" - ");
        end = strstr(part, " - ");
        const char *text = arena_strndup(arena, part, end ? (size_t)(end - part) : strlen(part));
        if (moment_parse(text, extension) || strchr(text, ':') || !duration_parse(text, &told->late_by))
            continue;
        told->late_by++; // it is rounded down
        told->lateness = LATENESS_LATE;
    }
}

static void date_student(const struct calendar *calendar, const struct table *table,
                         const struct table_row *row, size_t student)
{
    const struct student *work = calendar->roster->members[student].student;
    const char *time = table_text(row, table_column(table, COLUMN_SUBMITTED));
    struct hand_in told = {0};
    struct moment extension = {0};
    if (!work || !strpbrk(time, "0123456789"))
        return;
    if (table->is_worksheet && table_column(table, COLUMN_STATUS) != TABLE_NO_COLUMN) {
        told.lateness = LATENESS_ON_TIME;
        read_status(calendar->scratch, table_text(row, table_column(table, COLUMN_STATUS)), &told,
                    &extension);
    }
    if (!moment_parse_start(time, &told.at) && calendar->request->due)
        plan_warn(calendar->arena, calendar->plan,
                  "%s:%zu: '%s' cannot be read as a time, so --due is not applied to it.", table->path,
                  row->line, text_excerpt(calendar->scratch, bytes_of(time), LONGEST_QUOTED));
    for (size_t i = 0; i < work->files.count; i++) {
        struct hand_in *hand_in = work->files.items[i]->hand_in;
        if (*hand_in->at.text)
            continue;
        hand_in->at = told.at;
        hand_in->late_by = told.late_by;
        hand_in->lateness = told.lateness ? told.lateness : hand_in->lateness;
    }
    for (size_t e = 0; *extension.text && e < calendar->plan->exercise_count; e++)
        calendar->dues[student * calendar->plan->exercise_count + e] = extension;
}

static bool read_times(const struct calendar *calendar, const char *path, struct error *error)
{
    const struct class_plan *plan = calendar->plan;
    struct table table;
    if (!path)
        return true;
    if (!table_read(calendar->scratch, path, plan->encodings, &table, error))
        return false;
    if (table_column(&table, COLUMN_SUBMITTED) == TABLE_NO_COLUMN)
        return true;
    struct row_people rows = table_pair_people(calendar->scratch, &table, plan->people, plan->student_count);
    for (size_t i = 0; i < table.row_count; i++)
        if (rows.pairings[i].match > PERSON_AMBIGUOUS)
            date_student(calendar, &table, &table.rows[i], rows.pairings[i].found);
    return true;
}

static bool read_due(const struct calendar *calendar, const struct table *table, const struct table_row *row,
                     struct moment *due, struct error *error)
{
    const char *text = table->header.count
                           ? table_rest(calendar->scratch, table, row, table_column(table, COLUMN_DUE))
                           : table_text(row, 1);
    text = table_literal(calendar->scratch, text);
    int64_t more;
    if (moment_parse(text, due))
        return true;
    if (!duration_parse(text, &more))
        return error_usage(error,
                           "%s:%zu: '%s' is not a time that can be read in only one way; write it like "
                           "2026-03-04 23:59, or like +2 days",
                           table->path, row->line,
                           text_excerpt(calendar->scratch, bytes_of(text), LONGEST_QUOTED));
    if (!calendar->request->due)
        return error_usage(error, "%s:%zu: a length of time needs --due to count from", table->path,
                           row->line);
    *due = moment_at(calendar->request->due->seconds + more);
    return true;
}

// A row for one exercise holds over one for all. Of two alike, the later deadline holds.
static void extend(const struct calendar *calendar, bool *is_extended, size_t at, const struct moment *due,
                   bool is_particular)
{
    if (is_extended[at] &&
        (calendar->is_particular[at] == is_particular ? due->seconds < calendar->dues[at].seconds
                                                      : !is_particular))
        return;
    is_extended[at] = true;
    calendar->is_particular[at] = is_particular;
    calendar->dues[at] = *due;
}

static bool read_extensions(const struct calendar *calendar, const struct table *table, struct error *error)
{
    struct class_plan *plan = calendar->plan;
    const struct plan_request *request = calendar->request;
    if (table->header.count ? table_column(table, COLUMN_DUE) == TABLE_NO_COLUMN : table->row_count == 0)
        return error_usage(
            error, "%s has no column headed 'due'; its header should be student,due or student,due,exercise",
            table->path);
    const struct student_finder *finder =
        student_finder_new(calendar->scratch, table, plan->people, plan->student_count);
    bool *is_extended = ARENA_ARRAY(calendar->scratch, bool, plan->student_count * plan->exercise_count);
    for (const struct table_row *row = table->rows; row < table->rows + table->row_count; row++) {
        const char *name = table_text(row, table->header.count ? table_column(table, COLUMN_EXERCISE) : 2);
        size_t student, exercise = 0;
        struct moment due;
        struct error unknown;
        if (*name && !plan_find_exercise(plan, request->download.exercises, name, table->path, row->line,
                                         &exercise, error))
            return false;
        if (exercise == plan->exercise_count)
            continue;
        if (!read_due(calendar, table, row, &due, error))
            return false;
        enum person_match match = student_finder_find(finder, row, &student, &unknown);
        if (match == PERSON_AMBIGUOUS || (match == PERSON_UNKNOWN && request->roster))
            return error_usage(error, "%s", unknown.message);
        if (match == PERSON_UNKNOWN) { // they may not have handed in yet
            plan_warn(calendar->arena, plan, "An extension was not used. %s", unknown.message);
            continue;
        }
        if (request->due && due.seconds < request->due->seconds) { // it may be for an earlier assignment
            plan_warn(calendar->arena, plan, "%s:%zu: this extension ends before --due, and was not used.",
                      table->path, row->line);
            continue;
        }
        for (size_t e = exercise; e < (*name ? exercise + 1 : plan->exercise_count); e++)
            extend(calendar, is_extended, student * plan->exercise_count + e, &due, *name);
    }
    return true;
}

static bool check_times_are_known(const struct calendar *calendar, struct error *error)
{
    const struct plan_request *request = calendar->request;
    bool timed = false, marked = false;
    for (size_t i = 0; i < calendar->roster->count; i++) {
        const struct student *work = calendar->roster->members[i].student;
        for (size_t at = 0; work && at < work->files.count; at++) {
            timed |= *work->files.items[at]->hand_in->at.text != '\0';
            marked |= work->files.items[at]->hand_in->lateness != LATENESS_UNKNOWN;
        }
    }
    if (!request->due && !marked && (request->late_penalty > 0 || request->grace > 0))
        return error_usage(
            error,
            "--late-penalty and --grace need --due TIME, since this download does not say who was late");
    bool is_moodle = calendar->plan->layout && strcmp(calendar->plan->layout, "Moodle") == 0;
    if (request->due && !timed)
        plan_warn(calendar->arena, calendar->plan, "%s%s",
                  marked ? "The download gives no times, so its own LATE marks stand in for --due."
                         : "The download does not say when anything was handed in, so --due has no effect.",
                  is_moodle && !marked ? " Give the grading worksheet as --roster or --gradebook." : "");
    return true;
}

struct moment *deadlines_read(struct arena *arena, struct arena *scratch, const struct plan_request *request,
                              const struct roster *roster, struct class_plan *plan, struct error *error)
{
    size_t count = plan->student_count * plan->exercise_count;
    struct calendar calendar = {arena,
                                scratch,
                                request,
                                roster,
                                plan,
                                ARENA_ARRAY(scratch, struct moment, count),
                                ARENA_ARRAY(scratch, bool, count)};
    for (size_t i = 0; request->due && i < count; i++)
        calendar.dues[i] = *request->due;
    struct table table;
    if (!read_times(&calendar, request->roster, error) || !read_times(&calendar, request->gradebook, error) ||
        (request->extensions && !(table_read(scratch, request->extensions, plan->encodings, &table, error) &&
                                  read_extensions(&calendar, &table, error))))
        return NULL;
    return check_times_are_known(&calendar, error) ? calendar.dues : NULL;
}

void deadlines_date_entry(struct arena *arena, const struct plan_request *request,
                          const struct hand_in *hand_in, const struct moment *due, struct plan_entry *entry)
{
    bool is_timed = *hand_in->at.text && *due->text;
    bool is_extended = *due->text && (!request->due || due->seconds != request->due->seconds);
    int64_t late_by = is_timed ? hand_in->at.seconds - due->seconds : hand_in->late_by;
    entry->submitted_at = *hand_in->at.text ? arena_strdup(arena, hand_in->at.text) : NULL;
    entry->due = is_timed ? arena_strdup(arena, due->text) : NULL;
    if (is_timed && is_extended)
        strings_add(arena, &entry->notes, arena_printf(arena, "The deadline was extended to %s.", due->text));
    if (late_by > 0 && late_by <= request->grace) {
        entry->lateness = LATENESS_ON_TIME;
        strings_add(arena, &entry->notes, "Handed in within the grace period.");
    }
    if (entry->lateness != LATENESS_LATE || request->late_penalty <= 0)
        return;
    if (hand_in->lateness == LATENESS_ON_TIME) {
        strings_add(arena, &entry->notes,
                    "The platform does not count it as late, so its deadline or its time zone differs from "
                    "this batch's.");
        entry->flagged = true;
    }
    if (!is_timed && is_extended) {
        strings_add(arena, &entry->notes,
                    "It is marked late, with no time to compare with the extension, so no penalty is taken.");
        entry->flagged = true;
    } else if (late_by == 0) {
        strings_add(arena, &entry->notes, "It is marked late, but not by how much, so one day is counted.");
        entry->days_late = 1;
        entry->flagged = true;
    } else {
        entry->days_late = (uint32_t)((late_by + SECONDS_IN_DAY - 1) / SECONDS_IN_DAY);
    }
}
