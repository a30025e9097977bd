#ifndef WARPGRADE_COMPILE_PROGRAM_STORE_H
#define WARPGRADE_COMPILE_PROGRAM_STORE_H

// A program as the cache holds it: all that the tools made, without its sources, key and library path.

#include "compile/program.h"

struct bytes program_store(struct arena *arena, const struct program *program);
bool program_load(struct arena *arena, struct bytes stored, struct program *program);

#endif
