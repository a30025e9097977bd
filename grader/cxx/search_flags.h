#ifndef WARPGRADE_CXX_SEARCH_FLAGS_H
#define WARPGRADE_CXX_SEARCH_FLAGS_H

// The flags that tell nvcc where to look for headers.

#include "base/arena.h"

// The flags with each -I DIR, -IA,B, -isystem and --include-path spelled as one "-IDIR" for each folder.
struct strings search_flags_normalise(struct arena *arena, struct strings flags);
// The folder of a flag that is spelled so, or else NULL.
const char *search_flag_folder(const char *flag);

#endif
