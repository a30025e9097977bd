#ifndef WARPGRADE_CXX_FILE_KIND_H
#define WARPGRADE_CXX_FILE_KIND_H

#include "base/arena.h"

// Why a file cannot be CUDA source, as a sentence that says what it is and what to hand in. NULL if it can.
const char *file_kind_refusal(struct arena *arena, const char *name, struct bytes saved);

#endif
