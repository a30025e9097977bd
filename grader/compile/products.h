#ifndef WARPGRADE_COMPILE_PRODUCTS_H
#define WARPGRADE_COMPILE_PRODUCTS_H

// What the tools made and said, read into a program. Its sources must be set already.

#include "compile/compilation.h"

// products.c: the executable, each unit's PTX, and ptxas's figures.
enum step_end products_collect(struct compilation *compilation, struct arena *arena, struct program *program);
// products.c: a unit's PTX as nvcc left it; empty if it has none.
bool products_read_ptx(const struct compilation *compilation, struct arena *arena, size_t unit,
                       struct bytes *ptx);

// diagnostics.c: the first errors, or else the first warnings. `ptx` helps to place ptxas's, and may be
// empty.
void diagnostics_read(struct arena *arena, struct bytes said, struct bytes ptx, struct program *program);
// advice.c: what to change, for the errors that beginners meet most. NULL for the rest.
const char *advice_for(struct arena *arena, const struct program *program,
                       const struct diagnostic *diagnostic);
// advice.c: for errors about a name that the student added to a file whose provided copy was used instead.
void advice_on_replaced_files(struct arena *arena, const struct submission *submission,
                              const struct sources *sources, struct program *program);
// characters.c: names what only looks like code on these lines. NULL if there is nothing.
const char *characters_advice(struct arena *arena, struct bytes source, uint32_t first_line,
                              uint32_t last_line);

// faults.c: the line in which a tool blames the machine, or NULL.
const char *faults_find(struct arena *arena, struct bytes said);
// faults.c: false, with an error, if the compile failed for want of a header that a whole toolkit has.
bool faults_check_headers(const struct compilation *plan, const struct program *program);

#endif
