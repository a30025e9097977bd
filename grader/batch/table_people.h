#ifndef WARPGRADE_BATCH_TABLE_PEOPLE_H
#define WARPGRADE_BATCH_TABLE_PEOPLE_H

// Whom a table's rows are about.

#include "batch/table.h"
#include "intake/person.h"

// The student that a row of the instructor's own is about, or an error that names the line.
struct student_finder *student_finder_new(struct arena *arena, const struct table *table,
                                          const struct person *students, size_t count);
enum person_match student_finder_find(const struct student_finder *finder, const struct table_row *row,
                                      size_t *student, struct error *error);
// Whether the row is labelled like "Total", and no student is.
bool student_finder_is_total(const struct student_finder *finder, const struct table_row *row);

// One of each for every row. The name is "" for a row that is about no one, such as "Points Possible".
struct row_people {
    struct person *people;
    struct person_pairing *pairings;
    bool *by_group;        // it was the row's group that was found
    bool *is_listed_group; // one for each student: some row's group has their name
};

// Finds each row's person among `students`.
struct row_people table_pair_people(struct arena *arena, const struct table *table,
                                    const struct person *students, size_t count);
// Whether a row's name says that it holds the most that each column can have.
bool table_names_maximum(const char *text);

#endif
