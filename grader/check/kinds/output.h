#ifndef WARPGRADE_CHECK_KINDS_OUTPUT_H
#define WARPGRADE_CHECK_KINDS_OUTPUT_H

#include "rubric/each.h"

enum output_source {
    OUTPUT_ALL,
    OUTPUT_DEVICE,
    OUTPUT_HOST,
    OUTPUT_STDERR,
    OUTPUT_HARNESS,
    OUTPUT_FILE,
};

// The slots of `printed_by`. The line's `each` variables come before them.
enum printer_slot {
    PRINTER_LANE = EACH_MOST_VARIABLES,
    PRINTER_WARP,
    PRINTER_THREAD,
    PRINTER_BLOCK,
    PRINTER_GLOBAL_THREAD,
    PRINTER_THREAD_INDEX, // x, y and z, as are the next three
    PRINTER_BLOCK_INDEX = PRINTER_THREAD_INDEX + 3,
    PRINTER_BLOCK_SIZE = PRINTER_BLOCK_INDEX + 3,
    PRINTER_GRID_SIZE = PRINTER_BLOCK_SIZE + 3,
    PRINTER_SLOT_COUNT = PRINTER_GRID_SIZE + 3,
};

struct output_spec {
    enum output_source source;
    const char *path;
    bool compares; // with `expected`, or with the solution
    struct bytes expected;
    // Kept if printed_by names an `each` variable: a row of their values for each line that `each` wrote.
    const struct value *bindings;
    size_t binding_width, binding_first_line, binding_rows;
    struct patterns match, forbid, ignore;
    bool has_count;
    struct range count; // for each of `match`, or else of all lines
    bool exact_order, exact_whitespace, ignores_extra;
    struct tolerance tolerance;
    struct conditions printed_by;
};

extern const struct keys output_keys;
const void *output_read(struct reader *reader, const struct node *node, struct trial *trial);

#endif
