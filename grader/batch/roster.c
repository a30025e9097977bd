#include "batch/roster.h"

#include "base/text.h"
#include "batch/table_people.h"

#include <stdlib.h>

enum {
    LONGEST_NAME = 200
};

static void copy_strings(struct arena *arena, struct strings from, struct strings *to)
{
    for (size_t i = 0; i < from.count; i++)
        if (!strings_contain(*to, from.items[i]))
            strings_add(arena, to, arena_strdup(arena, from.items[i]));
}

// Gives `person` what else is known of them.
static void enrich(struct arena *arena, struct person *person, const struct person *more)
{
    copy_strings(arena, more->accounts, &person->accounts);
    copy_strings(arena, more->aliases, &person->aliases);
    if (strcmp(more->name, person->name) != 0)
        copy_strings(arena, (struct strings){(const char *[]){more->name}, 1}, &person->aliases);
    if (!person->id) {
        person->id = arena_strdup(arena, more->id);
        person->platform = more->platform;
    }
}

static void add_member(struct arena *arena, struct roster *roster, const char *name,
                       const struct person *person, const struct student *student)
{
    struct member *member = ARENA_PUSH(arena, roster->members, roster->count);
    *member = (struct member){{.name = name}, student, false, false};
    enrich(arena, &member->person, person);
}

// Cloned repositories are named "lab1-LOGIN". Their common start is no part of anyone's name.
static void add_short_names(struct arena *arena, struct roster *roster)
{
    const char *first = roster->members[0].person.name,
               *last = roster->members[roster->count - 1].person.name;
    size_t size = 0;
    for (size_t i = 0; first[i] && first[i] == last[i]; i++)
        size = first[i] == '-' || first[i] == '_' ? i + 1 : size;
    for (size_t i = 0; size && i < roster->count; i++) {
        const char *rest = roster->members[i].person.name + size;
        if (rest[strspn(rest, "0123456789")])
            strings_add(arena, &roster->members[i].person.aliases, rest);
    }
}

static int compare_members(const void *first, const void *second)
{
    const struct member *a = first, *b = second;
    int order = strcmp(a->person.name, b->person.name);
    if (order == 0)
        order = (a->student == NULL) - (b->student == NULL);
    if (order == 0)
        order = strcmp(a->person.id ? a->person.id : "", b->person.id ? b->person.id : "");
    if (order == 0)
        order = strcmp(a->person.accounts.count ? a->person.accounts.items[0] : "",
                       b->person.accounts.count ? b->person.accounts.items[0] : "");
    return order;
}

// Drops lines written twice, and gives a namesake who handed in nothing a number.
static void sort_members(struct arena *arena, struct roster *roster)
{
    if (!roster->count)
        return;
    qsort(roster->members, roster->count, sizeof *roster->members, compare_members);
    struct member before = {.person.name = ""};
    size_t count = 0;
    for (size_t i = 0; i < roster->count; i++) {
        struct member member = roster->members[i];
        bool repeated = i > 0 && compare_members(&before, &member) == 0;
        bool namesake = strcmp(before.person.name, member.person.name) == 0;
        before = member;
        if (namesake) {
            const struct person *person = &member.person;
            const char *mark = person->id               ? person->id
                               : person->accounts.count ? person->accounts.items[0]
                                                        : "roster";
            strings_add(arena, &member.person.aliases, person->name);
            member.person.name = arena_printf(arena, "%s (%s)", person->name,
                                              text_excerpt(arena, bytes_of(mark), LONGEST_NAME));
        }
        if (!repeated)
            roster->members[count++] = member;
    }
    roster->count = count;
    qsort(roster->members, roster->count, sizeof *roster->members, compare_members);
}

static bool add_listed(struct arena *arena, struct arena *scratch, const char *path,
                       struct encodings *encodings, struct roster *roster, struct strings *warnings,
                       struct error *error)
{
    struct table table;
    if (!table_read(scratch, path, encodings, &table, error))
        return false;
    size_t count = 0, known = roster->count;
    struct person *people = ARENA_ARRAY(scratch, struct person, known);
    for (size_t i = 0; i < known; i++) {
        people[i] = roster->members[i].person;
        roster->members[i].unlisted = true;
    }
    struct row_people rows = table_pair_people(scratch, &table, people, known);
    const struct person *listed = rows.people;
    const struct person_pairing *pairings = rows.pairings;
    for (size_t i = 0; i < table.row_count; i++) {
        if (!*listed[i].name ||
            strcmp(listed[i].name, "Student, Test") == 0) // Canvas's stand-in for previews
            continue;
        count++;
        const char *name = text_excerpt(arena, bytes_of(listed[i].name), LONGEST_NAME);
        if (pairings[i].match == PERSON_UNKNOWN) {
            add_member(arena, roster, name, &listed[i], NULL);
        } else if (pairings[i].match == PERSON_AMBIGUOUS) {
            strings_add(arena, warnings,
                        arena_printf(arena, "The roster's %s cannot be told from a namesake.", name));
        } else if (rows.by_group[i] && !table.is_worksheet) {
            add_member(arena, roster, name, &listed[i], roster->members[pairings[i].found].student);
            roster->members[roster->count - 1].has_listed_group = true;
        } else {
            roster->members[pairings[i].found].unlisted = false;
            enrich(arena, &roster->members[pairings[i].found].person, &listed[i]);
        }
    }
    // A group's members take its place. Canvas's has the number of one of them, and stays as that student.
    size_t kept = 0;
    for (size_t i = 0; i < roster->count; i++) {
        roster->members[i].has_listed_group |= i < known && rows.is_listed_group[i];
        if (!roster->members[i].has_listed_group || !roster->members[i].unlisted)
            roster->members[kept++] = roster->members[i];
    }
    roster->count = kept;
    sort_members(arena, roster);
    return count > 0 || error_usage(error, "%s lists no student", path);
}

bool roster_make(struct arena *arena, const struct download *download, const char *path,
                 struct roster *roster, struct strings *warnings, struct error *error)
{
    *roster = (struct roster){0};
    for (size_t i = 0; i < download->student_count; i++) {
        const struct student *student = download->students[i];
        add_member(arena, roster, arena_strdup(arena, student->person.name), &student->person, student);
    }
    if (!download->layout && roster->count > 1)
        add_short_names(arena, roster);
    struct arena *scratch = arena_new();
    bool made =
        !path || add_listed(arena, scratch, path, download->options.encodings, roster, warnings, error);
    arena_free(scratch);
    return made;
}
