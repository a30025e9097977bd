#ifndef WARPGRADE_CHECK_KINDS_BUFFER_H
#define WARPGRADE_CHECK_KINDS_BUFFER_H

#include "rubric/elements.h"

struct buffer_spec {
    struct buffer_request request;
    struct element_type type;
    const char *values;              // NULL to compare with the solution
    struct element_type values_type; // of 8 bytes, which hold what `type` would
    size_t count;                    // of numbers; 0 is all of the solution's
    size_t width;                    // elements in a row, or 0
    double unwritten;                // what a harness fills it with; NaN if that is not known
    bool sorted;
    struct tolerance tolerance;
};

extern const struct keys buffer_keys;
const void *buffer_read(struct reader *reader, const struct node *node, struct trial *trial);

#endif
