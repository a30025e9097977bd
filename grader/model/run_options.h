#ifndef WARPGRADE_MODEL_RUN_OPTIONS_H
#define WARPGRADE_MODEL_RUN_OPTIONS_H

// What a rubric asks of a run, besides its arguments, files and limits.

#include <stdint.h>

// A grid or block of zeros is left as the program gave it.
struct geometry {
    const char *kernel; // NULL replaces nothing; "*" is any kernel
    uint32_t grid[3], block[3];
};

struct buffer_request {
    const char *kernel;
    uint32_t argument;
};

#endif
