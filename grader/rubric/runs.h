#ifndef WARPGRADE_RUBRIC_RUNS_H
#define WARPGRADE_RUBRIC_RUNS_H

// `run` and `matrix`.

#include "rubric/reader.h"

// Maps of a run's keys, each laid over those before it.
struct layers {
    const struct node **items;
    size_t count;
};

// The value in the last layer that has this key, or NULL.
const struct node *layers_get(struct layers layers, const char *key);
// Also adds the run's defines, constants, sizes and profile to the reader's scope.
void read_run(struct reader *reader, struct layers layers, struct run_spec *run);
// Whether it, which may be NULL, takes secret inputs from <warpgrade.h>.
bool draws_inputs(const struct source_file *file);
// Each row of a matrix gets values of its own. False if the run takes none.
bool seed_run(struct reader *reader, size_t row, struct run_spec *run);

// A list as it is, or one text split as a shell would.
struct strings read_words(struct reader *reader, const struct node *node);

// One row of a matrix. A cell is a map of one key: a run's, or a variable's name.
struct matrix_row {
    const char *label;
    struct layers cells;
};

// Without a matrix, one row with no label and no cells.
size_t read_matrix(struct reader *reader, const struct node *node, struct matrix_row **rows);

#endif
