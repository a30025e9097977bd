#include "batch/table_people.h"

#include "base/map.h"
#include "base/text.h"
#include "batch/exports.h"

#include <ctype.h>

enum {
    LONGEST_QUOTED = 200
};

// As in headings.c. A row in another language is known by having points, and only a label where
// students have a name and a login or number.
static const char maximum_names[] =
    " pointspossible possiblepoints maxpoints maximumpoints maximum outof möglichepunkte pointspossibles "
    "puntosposibles pontospossíveis puntipossibili mogelijkepunten ";
static const char total_names[] =
    " total totals sum average mean median classaverage overallaverage gesamt summe durchschnitt mittelwert "
    "moyenne promedio média totale totaal gemiddelde toplam ortalama итого среднее 合计 总计 平均 合計 합계 ";

static bool is_among(const char *words, const char *text)
{
    struct arena *arena = arena_new();
    bool found = strstr(words, arena_printf(arena, " %s ", person_squash(arena, text)));
    arena_free(arena);
    return found;
}

bool table_names_maximum(const char *text)
{
    return is_among(maximum_names, text);
}

// Canvas's "ID" holds its numbers. Moodle's worksheet has "Participant 12", in any language.
static void read_id(struct arena *arena, const struct table *table, const struct export_form *form,
                    const char *text, struct person *person)
{
    const char *number = text + strlen(text);
    while (number > text && isdigit((unsigned char)number[-1]))
        number--;
    if (*number && number > text && (table->is_worksheet || starts_with(text, "Participant"))) {
        *person = (struct person){person->name, number, "Moodle", person->accounts, person->aliases};
        strings_add(arena, &person->aliases, text);
        return;
    }
    person->id = text;
    if (number == text && form->platform && strcmp(form->platform, "Canvas") == 0)
        person->platform = "Canvas";
    else
        strings_add(arena, &person->accounts, text);
}

// ILIAS writes "Family, Given [login]".
static void read_name(struct arena *arena, const char *text, struct person *person)
{
    const char *open = ends_with(text, "]") ? strstr(text, " [") : NULL;
    if (open) {
        strings_add(arena, &person->accounts, arena_strndup(arena, open + 2, strlen(open) - 3));
        strings_add(arena, &person->aliases, arena_strndup(arena, text, (size_t)(open - text)));
    }
    if (person->name)
        strings_add(arena, &person->aliases, text);
    else
        person->name = text;
}

static void read_unlabelled(struct arena *arena, const struct table *table, const struct table_row *row,
                            struct person *person)
{
    struct strings words = {0};
    for (size_t i = 0; i < row->count; i++) {
        const char *text = table_literal(arena, row->cells[i].text);
        if (*text)
            strings_add(arena, strpbrk(text, "@0123456789") && row->count > 1 ? &person->accounts : &words,
                        text);
    }
    bool spaced = table->delimiter == ',' && row->count > 1 && table->text.data[row->cells[1].start] == ' ';
    person->name = spaced && words.count == 2 ? strings_join(arena, words, ", ")
                                              : table_literal(arena, row->cells[0].text);
    if (words.count)
        strings_add(arena, &person->aliases, strings_join(arena, words, " "));
}

// False for a row that names no one.
static bool read_person(struct arena *arena, const struct table *table, const struct export_form *form,
                        const struct table_row *row, struct person *person)
{
    *person = (struct person){0};
    if (table->header.count == 0)
        read_unlabelled(arena, table, row, person);
    struct strings parts = {0};
    size_t headings = 0;
    for (size_t i = 0; i < table->header.count; i++) {
        const char *text = table_literal(arena, table_text(row, i));
        text += *text && *text == form->account_mark;
        if (!*text)
            continue;
        headings += strcmp(text, table->header.cells[i].text) == 0;
        if (table->roles[i] == COLUMN_NAME)
            read_name(arena, text, person);
        else if (table->roles[i] == COLUMN_GIVEN_NAME || table->roles[i] == COLUMN_FAMILY_NAME)
            strings_add(arena, &parts, text);
        else if (table->roles[i] == COLUMN_ID)
            read_id(arena, table, form, text, person);
        else if (table->roles[i] == COLUMN_ACCOUNT)
            strings_add(arena, &person->accounts, text);
    }
    if (parts.count)
        strings_add(arena, &person->aliases, strings_join(arena, parts, " "));
    if (!person->name || !*person->name)
        person->name = parts.count              ? person->aliases.items[person->aliases.count - 1]
                       : person->aliases.count  ? person->aliases.items[0]
                       : person->accounts.count ? person->accounts.items[0]
                                                : person->id;
    bool repeats_header = headings && 2 * headings > table->header.count;
    return person->name && !repeats_header;
}

struct student_finder {
    struct arena *arena;
    const struct table *table;
    const struct export_form *form;
    const struct person *students;
    struct strings names;
    struct map *by_name;
    const struct person_index *index;
};

struct student_finder *student_finder_new(struct arena *arena, const struct table *table,
                                          const struct person *students, size_t count)
{
    struct student_finder *finder = ARENA_NEW(arena, struct student_finder);
    *finder = (struct student_finder){arena,
                                      table,
                                      export_form_of(table),
                                      students,
                                      {0},
                                      map_new(arena),
                                      person_index_new(arena, students, count)};
    for (size_t i = 0; i < count; i++) {
        strings_add(arena, &finder->names, students[i].name);
        *map_slot(finder->by_name, bytes_of(students[i].name)) = (void *)&students[i];
    }
    return finder;
}

enum person_match student_finder_find(const struct student_finder *finder, const struct table_row *row,
                                      size_t *student, struct error *error)
{
    struct arena *arena = finder->arena;
    const struct table *table = finder->table;
    struct person person;
    struct table_row first_cell = {row->cells, 1, row->line};
    if (!read_person(arena, table, finder->form, table->header.count ? row : &first_cell, &person)) {
        error_usage(error, "%s:%zu: this row names no student", table->path, row->line);
        return PERSON_AMBIGUOUS;
    }
    const struct person *exact = person.id ? NULL : map_find(finder->by_name, bytes_of(person.name));
    *student = exact ? (size_t)(exact - finder->students) : 0;
    enum person_match match = exact ? PERSON_BY_NAME : person_find(finder->index, &person, student);
    const char *quoted = text_excerpt(arena, bytes_of(person.name), LONGEST_QUOTED);
    if (match == PERSON_AMBIGUOUS)
        error_usage(error, "%s:%zu: '%s' could be several students; spell it as grades.csv does", table->path,
                    row->line, quoted);
    if (match != PERSON_UNKNOWN)
        return match;
    const char *nearest = text_nearest(person.name, finder->names.items, finder->names.count);
    error_usage(error, "%s:%zu: there is no student '%s'; %s", table->path, row->line, quoted,
                nearest ? arena_printf(arena, "did you mean '%s'?", nearest)
                        : "one who handed in nothing must be on the --roster");
    return match;
}

bool student_finder_is_total(const struct student_finder *finder, const struct table_row *row)
{
    size_t student;
    return is_among(total_names, table_text(row, 0)) &&
           student_finder_find(finder, row, &student, NULL) == PERSON_UNKNOWN;
}

// Platforms name a group's work after the group, less some of its punctuation. Moodle's number is then the
// group's, and may equal that of any participant.
static void pair_by_groups(struct arena *arena, const struct table *table, const struct person *students,
                           size_t count, struct row_people *rows)
{
    size_t column = table_column(table, COLUMN_GROUP);
    struct map *groups = map_new(arena);
    for (size_t i = 0; column != TABLE_NO_COLUMN && i < count; i++) {
        void **slot = map_slot(groups, bytes_of(person_squash(arena, students[i].name)));
        *slot = (void *)(*slot ? students + count : students + i); // two of one name are neither's group
    }
    for (size_t i = 0; column != TABLE_NO_COLUMN && i < table->row_count; i++) {
        struct person_pairing *pairing = &rows->pairings[i];
        const char *name = person_squash(arena, table_text(&table->rows[i], column));
        const struct person *group = *name && *rows->people[i].name ? map_find(groups, bytes_of(name)) : NULL;
        if (pairing->match == PERSON_BY_ID && table->is_worksheet && *name) {
            const char *found = person_squash(arena, students[pairing->found].name);
            if (!starts_with(found, name) && !ends_with(found, person_squash(arena, rows->people[i].name)))
                pairing->match = PERSON_UNKNOWN;
        }
        if (!group || group == students + count)
            continue;
        rows->is_listed_group[group - students] = true;
        if (pairing->match <= PERSON_AMBIGUOUS || table->is_worksheet) {
            *pairing = (struct person_pairing){PERSON_BY_NAME, (size_t)(group - students)};
            rows->by_group[i] = true;
        }
    }
}

static size_t cells_naming_people(const struct table *table, const struct table_row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < table->header.count; i++)
        if (heading_names_people(table->roles[i]) && *table_text(row, i))
            count += 1 + ends_with(table_text(row, i), "]"); // a name with its login
    return count;
}

static bool has_points(const struct table *table, const struct table_row *row)
{
    for (size_t i = 0; i < table->header.count; i++)
        if (!heading_names_people(table->roles[i]) && table_number(table_text(row, i), &(double){0}))
            return true;
    return false;
}

struct row_people table_pair_people(struct arena *arena, const struct table *table,
                                    const struct person *students, size_t count)
{
    const struct export_form *form = export_form_of(table);
    struct row_people rows = {ARENA_ARRAY(arena, struct person, table->row_count), NULL,
                              ARENA_ARRAY(arena, bool, table->row_count), ARENA_ARRAY(arena, bool, count)};
    bool names_twice = false;
    for (size_t i = 0; i < table->row_count; i++) {
        struct person *person = &rows.people[i];
        size_t cells = cells_naming_people(table, &table->rows[i]);
        if (!read_person(arena, table, form, &table->rows[i], person) ||
            (cells < 2 && (table_names_maximum(person->name) || is_among(total_names, person->name))))
            *person = (struct person){.name = ""};
        names_twice |= cells > 1;
    }
    rows.pairings = person_pair(arena, students, count, rows.people, table->row_count);
    for (size_t i = 0; names_twice && i < table->row_count; i++)
        if (rows.pairings[i].match == PERSON_UNKNOWN && cells_naming_people(table, &table->rows[i]) < 2 &&
            has_points(table, &table->rows[i]))
            rows.people[i] = (struct person){.name = ""};
    pair_by_groups(arena, table, students, count, &rows);
    return rows;
}
