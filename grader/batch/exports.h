#ifndef WARPGRADE_BATCH_EXPORTS_H
#define WARPGRADE_BATCH_EXPORTS_H

// What is particular to each platform's gradebook. A platform is one row in exports.c.

#include "batch/table.h"

struct export_form {
    const char *platform;  // NULL for a table made by hand
    const char *telltales; // headings that only its exports have, as in headings.c
    const char *excused;   // what excuses a student when it is imported; NULL if nothing does
    char account_mark;     // before each login and number
    // An assignment's heading has its title before `title_end`, and its points after `maximum_start`.
    const char *title_end, *maximum_start;
    bool parts_thousands;
    bool takes_comments;      // for the student, in a column after the grade
    const char *computed[10]; // in the headings of columns that are no assignment
};

const struct export_form *export_form_of(const struct table *table);
// The heading less the platform's number, points and kind.
const char *export_title(struct arena *arena, const char *heading);
// 0 if the heading does not say.
double export_maximum(const char *heading);
bool export_is_computed(const char *heading);

// Moodle's grading worksheet is translated, so it is known by its shape. This takes a table whose header is
// still its first row.
bool export_is_worksheet(const struct table *table);
// Gives a worksheet's columns their roles by their places. It leaves any other table alone.
void export_place_worksheet_columns(struct table *table);

#endif
