#ifndef WARPGRADE_BATCH_TABLE_PEOPLE_H
#define WARPGRADE_BATCH_TABLE_PEOPLE_H

// Whom a table's rows are about.

#include "batch/table.h"
#include "intake/person.h"

// False for a row that is about no one, such as Canvas's "Points Possible".
bool table_person(struct arena *arena, const struct table *table, const struct table_row *row,
                  struct person *person);

// One of each for every row. The name is "" for a row that is about no one.
struct row_people {
    struct person *people;
    struct person_pairing *pairings;
};

// Finds each row's person among `students`.
struct row_people table_pair_people(struct arena *arena, const struct table *table,
                                    const struct person *students, size_t count);

#endif
