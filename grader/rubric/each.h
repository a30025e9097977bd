#ifndef WARPGRADE_RUBRIC_EACH_H
#define WARPGRADE_RUBRIC_EACH_H

// `each`, `where` and `line`: expected lines from templates.

#include "rubric/reader.h"

enum {
    EACH_MOST_VARIABLES = 8
};

// Adds the variables of `each` to a scope, in the first slots.
struct variable *each_variables(struct reader *reader, const struct node *each, struct variable *outer);
// Appends the lines to `text`, and their variables' values to `bindings` unless that is NULL.
void each_expand(struct reader *reader, const struct node *each, const struct node *where,
                 const struct node *lines, struct buffer *text, struct buffer *bindings);

#endif
