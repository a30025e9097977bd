#ifndef WARPGRADE_INTAKE_PERSON_H
#define WARPGRADE_INTAKE_PERSON_H

// Telling who is who between a download, a roster and a gradebook, which each spell people their own way.

#include "base/arena.h"

struct person {
    const char *name;
    const char *id;          // the platform's number for them; may be NULL
    const char *platform;    // whose number that is: "Canvas" or "Moodle"; NULL if unknown
    struct strings accounts; // logins, addresses and student numbers
    struct strings aliases;  // other spellings of the name
};

enum person_match {
    PERSON_UNKNOWN,
    PERSON_AMBIGUOUS,
    PERSON_BY_LIKENESS, // of name, less accents and the order of its words
    PERSON_BY_NAME,
    PERSON_BY_ACCOUNT,
    PERSON_BY_ID,
};

struct person_index;

struct person_index *person_index_new(struct arena *arena, const struct person *people, size_t count);
// Sets `found`, an index into the people, if it returns more than PERSON_AMBIGUOUS.
enum person_match person_find(const struct person_index *index, const struct person *wanted, size_t *found);

struct person_pairing {
    enum person_match match;
    size_t found;
};

// Finds each of `wanted`, and gives none of the people to two of them that could be different persons.
struct person_pairing *person_pair(struct arena *arena, const struct person *people, size_t count,
                                   const struct person *wanted, size_t wanted_count);

// Only the letters and digits, without case.
char *person_squash(struct arena *arena, const char *text);

#endif
