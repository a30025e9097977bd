#ifndef WARPGRADE_EXPLAIN_ARRAYS_H
#define WARPGRADE_EXPLAIN_ARRAYS_H

// A trace knows an array by its parameter's position or its symbol. The source has its name, type and shape.

#include "base/json.h"
#include "compile/program.h"
#include "cxx/declared_arrays.h"

// One for each of `traced`, all with names.
struct declared_array *arrays_declared(struct arena *arena, const struct program *program, const char *kernel,
                                       const json_t *traced);

#endif
