#include "batch/table_people.h"

#include <ctype.h>
#include <strings.h>

// Less what keeps a spreadsheet from reading a cell as a number or a formula: '007 or ="007".
static const char *literal(struct arena *arena, const char *text)
{
    size_t size = strlen(text);
    if (size >= 3 && starts_with(text, "=\"") && text[size - 1] == '"')
        return arena_strndup(arena, text + 2, size - 3);
    return text + (text[0] == '\'' && text[1] && strchr("=+-@0123456789", text[1]));
}

// Canvas's "ID" beside "Student" holds its numbers. Moodle's worksheet has "Participant 12", in any language.
static void read_id(struct arena *arena, const struct table *table, const char *text, struct person *person)
{
    const char *number = text + strlen(text);
    while (number > text && isdigit((unsigned char)number[-1]))
        number--;
    bool is_worksheet =
        table_column(table, COLUMN_MAXIMUM) != TABLE_NO_COLUMN || starts_with(text, "Participant");
    if (*number && number > text && is_worksheet) {
        *person = (struct person){person->name, number, "Moodle", person->accounts, person->aliases};
        strings_add(arena, &person->aliases, text);
        return;
    }
    person->id = text;
    for (size_t i = 0; number == text && i < table->header.count; i++)
        if (strcasecmp(table->header.cells[i].text, "Section") == 0 ||
            starts_with(table->header.cells[i].text, "SIS "))
            person->platform = "Canvas";
    if (!person->platform)
        strings_add(arena, &person->accounts, text);
}

static void read_unlabelled(struct arena *arena, const struct table *table, const struct table_row *row,
                            struct person *person)
{
    struct strings words = {0};
    for (size_t i = 0; i < row->count; i++) {
        const char *text = literal(arena, row->cells[i].text);
        if (*text)
            strings_add(arena, strpbrk(text, "@0123456789") && row->count > 1 ? &person->accounts : &words,
                        text);
    }
    bool spaced = table->delimiter == ',' && row->count > 1 && table->text.data[row->cells[1].start] == ' ';
    person->name =
        spaced && words.count == 2 ? strings_join(arena, words, ", ") : literal(arena, row->cells[0].text);
    if (words.count)
        strings_add(arena, &person->aliases, strings_join(arena, words, " "));
}

bool table_person(struct arena *arena, const struct table *table, const struct table_row *row,
                  struct person *person)
{
    static const char *const no_ones[] = {"Points Possible", "Total", "Average", "Mean"};
    *person = (struct person){0};
    if (table->header.count == 0)
        read_unlabelled(arena, table, row, person);
    struct strings parts = {0};
    size_t headings = 0;
    for (size_t i = 0; i < table->header.count; i++) {
        const char *text = literal(arena, table_text(row, i));
        if (!*text)
            continue;
        headings += strcmp(text, table->header.cells[i].text) == 0;
        if (table->roles[i] == COLUMN_NAME && !person->name)
            person->name = text;
        else if (table->roles[i] == COLUMN_NAME)
            strings_add(arena, &person->aliases, text);
        else if (table->roles[i] == COLUMN_GIVEN_NAME || table->roles[i] == COLUMN_FAMILY_NAME)
            strings_add(arena, &parts, text);
        else if (table->roles[i] == COLUMN_ID)
            read_id(arena, table, text, person);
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
    for (size_t i = 0; person->name && i < COUNT_OF(no_ones); i++)
        if (strcasecmp(person->name, no_ones[i]) == 0)
            return false;
    return person->name && !repeats_header;
}

// Moodle names a group's download after the group. Its number is then no participant's, though it may equal
// one.
static void pair_by_groups(struct arena *arena, const struct table *table, const struct person *students,
                           size_t count, struct row_people *rows)
{
    size_t column = table_column(table, COLUMN_GROUP);
    if (column == TABLE_NO_COLUMN)
        return;
    const struct person_index *index = person_index_new(arena, students, count);
    struct person_pairing *pairings = ARENA_ARRAY(arena, struct person_pairing, table->row_count);
    for (size_t i = 0; i < table->row_count; i++) {
        size_t found = 0;
        enum person_match match =
            person_find(index, &(struct person){.name = table_text(&table->rows[i], column)}, &found);
        if (match >= PERSON_BY_NAME && students[found].platform &&
            strcmp(students[found].platform, "Moodle") == 0) {
            pairings[i] = (struct person_pairing){match, found};
            rows->pairings = pairings;
        }
    }
}

struct row_people table_pair_people(struct arena *arena, const struct table *table,
                                    const struct person *students, size_t count)
{
    struct row_people rows = {ARENA_ARRAY(arena, struct person, table->row_count), NULL};
    for (size_t i = 0; i < table->row_count; i++)
        if (!table_person(arena, table, &table->rows[i], &rows.people[i]))
            rows.people[i] = (struct person){.name = ""};
    rows.pairings = person_pair(arena, students, count, rows.people, table->row_count);
    pair_by_groups(arena, table, students, count, &rows);
    return rows;
}
