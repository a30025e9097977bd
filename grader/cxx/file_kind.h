#ifndef WARPGRADE_CXX_FILE_KIND_H
#define WARPGRADE_CXX_FILE_KIND_H

#include "base/arena.h"

// Why a file cannot be CUDA source, as a sentence that says what it is and what to hand in. NULL if it can.
const char *file_kind_refusal(struct arena *arena, const char *name, struct bytes saved);

// These go by the name. A unit is compiled, and a source is compiled or included.
bool file_is_unit(const char *name);
bool file_is_source(const char *name);
bool file_is_shared_library(const char *name);
// A Makefile, or one of CMake's files.
bool file_is_build_script(const char *name);

#endif
