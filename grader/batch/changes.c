// changes.csv: how this run's grades differ from those that the folder held.

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "batch/publish.h"
#include "batch/table.h"

#include <math.h>

enum {
    MOST_NAMED = 5
};

struct comparison {
    struct arena *arena;
    struct table before;
    struct map *rows; // by exercise and name, and by exercise and number
    bool *is_seen;
    struct buffer out;
    struct strings moves;
};

static const char *cell(const struct comparison *comparison, const struct table_row *row, const char *heading)
{
    const struct table_row *header = &comparison->before.header;
    for (size_t i = 0; row && i < header->count; i++)
        if (strcmp(header->cells[i].text, heading) == 0)
            return table_literal(comparison->arena, table_text(row, i));
    return "";
}

static struct bytes key_of(struct arena *arena, const char *exercise, const char *kind, const char *text)
{
    return bytes_of(arena_printf(arena, "%s/%s/%s", exercise, kind, text));
}

// As grades.csv spells it when it is read back.
static const char *as_read_back(struct arena *arena, const char *name)
{
    struct strings parts = {0};
    for (char *rest = arena_strdup(arena, name), *part; (part = strsep(&rest, "' \""));)
        strings_add(arena, &parts, part);
    return strings_join(arena, parts, "");
}

static void index_rows(struct comparison *comparison)
{
    struct arena *arena = comparison->arena;
    comparison->is_seen = ARENA_ARRAY(arena, bool, comparison->before.row_count);
    for (size_t i = 0; i < comparison->before.row_count; i++) {
        struct table_row *row = &comparison->before.rows[i];
        const char *exercise = cell(comparison, row, "exercise"), *name = cell(comparison, row, "student");
        *map_slot(comparison->rows, key_of(arena, exercise, "name", name)) = row;
        *map_slot(comparison->rows, key_of(arena, exercise, "like", as_read_back(arena, name))) = row;
        if (*cell(comparison, row, "id"))
            *map_slot(comparison->rows, key_of(arena, exercise, "id", cell(comparison, row, "id"))) = row;
        *map_slot(comparison->rows, bytes_of(exercise)) = row;
    }
}

static void add_change(struct comparison *comparison, const char *student, const char *exercise,
                       const struct table_row *old, const char *status, const char *score)
{
    const char *old_status = cell(comparison, old, "status"), *old_score = cell(comparison, old, "score");
    double before = -1, now = -1;
    table_number(old_score, &before);
    table_number(score, &now);
    if (strcmp(old_status, status) == 0 && fabs(before - now) < 1e-6)
        return;
    const char *cells[] = {student, exercise, old_score, score, old_status, status};
    table_write_row(&comparison->out, cells, COUNT_OF(cells));
    strings_add(comparison->arena, &comparison->moves,
                arena_printf(comparison->arena, "%s (%s to %s)", student,
                             *old_score ? old_score
                             : old      ? old_status
                                        : "nothing",
                             *score    ? score
                             : *status ? status
                                       : "nothing"));
}

static void compare_exercise(struct comparison *comparison, const struct class_plan *plan,
                             const struct mark *marks, size_t exercise, bool adds_shard)
{
    struct arena *arena = comparison->arena;
    const char *name = plan->exercises[exercise].name;
    for (size_t i = 0; map_find(comparison->rows, bytes_of(name)) && i < plan->student_count; i++) {
        const struct person *person = &plan->people[i];
        const struct mark *mark = mark_of(plan, marks, i, exercise);
        const struct table_row *old = map_find(comparison->rows, key_of(arena, name, "name", person->name));
        if (!old && person->id)
            old = map_find(comparison->rows, key_of(arena, name, "id", person->id));
        if (!old)
            old = map_find(comparison->rows, key_of(arena, name, "like", as_read_back(arena, person->name)));
        if (old)
            comparison->is_seen[old - comparison->before.rows] = true;
        if (plan->students[i].covered && (old || !adds_shard))
            add_change(comparison, person->name, name, old, mark_status_name(mark->status),
                       mark_has_number(mark) ? table_format_number(arena, mark->score) : "");
    }
    for (size_t i = 0; i < comparison->before.row_count; i++) {
        const struct table_row *old = &comparison->before.rows[i];
        if (!comparison->is_seen[i] && strcmp(cell(comparison, old, "exercise"), name) == 0)
            add_change(comparison, cell(comparison, old, "student"), name, old, "", "");
    }
}

bool publish_changes(struct arena *arena, const struct store *store, const struct class_plan *plan,
                     const struct mark *marks, bool adds_shard, const char **news, struct error *error)
{
    struct arena *scratch = arena_new();
    struct comparison comparison = {scratch, .rows = map_new(scratch)};
    const char *path = store_path(scratch, store, "grades.csv");
    bool has_before =
        table_read(scratch, path, &(struct encodings){.arena = scratch}, &comparison.before, NULL) &&
        comparison.before.row_count;
    buffer_add_string(&comparison.out, "student,exercise,old_score,score,old_status,status\n");
    if (has_before)
        index_rows(&comparison);
    for (size_t e = 0; has_before && e < plan->exercise_count; e++)
        compare_exercise(&comparison, plan, marks, e, adds_shard);
    size_t count = comparison.moves.count, named = count < MOST_NAMED ? count : MOST_NAMED;
    if (count)
        *news =
            arena_printf(arena, "%zu grade%s changed, as changes.csv lists: %s%s.", count, text_plural(count),
                         strings_join(scratch, (struct strings){comparison.moves.items, named}, ", "),
                         named < count ? ", ..." : "");
    else
        *news = has_before          ? "No grade changed."
                : file_exists(path) ? "The last grades.csv cannot be read, so no changes are listed."
                                    : NULL;
    bool written = store_write(store, "changes.csv", buffer_take(&comparison.out, scratch), error);
    arena_free(scratch);
    return written;
}
