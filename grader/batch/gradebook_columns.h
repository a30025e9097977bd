#ifndef WARPGRADE_BATCH_GRADEBOOK_COLUMNS_H
#define WARPGRADE_BATCH_GRADEBOOK_COLUMNS_H

// Which of a gradebook's columns take which exercises.

#include "batch/exports.h"
#include "batch/gradebook.h"
#include "batch/table_people.h"

// A column, and the exercises whose sum goes into it.
struct gradebook_target {
    size_t column;
    bool *exercises;
    double max_score;
    double out_of; // as the gradebook says; 0 if it does not
};

struct gradebook {
    const struct class_plan *plan;
    struct gradebook_request request;
    struct table table;
    const struct export_form *form;
    struct row_people rows;
    const struct table_row *points_possible; // may be NULL
    struct gradebook_target *targets;        // from left to right
    size_t target_count;
};

// Fit to print.
const char *gradebook_heading(struct arena *arena, const struct gradebook *gradebook, size_t column);

#endif
