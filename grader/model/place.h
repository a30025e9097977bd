#ifndef WARPGRADE_MODEL_PLACE_H
#define WARPGRADE_MODEL_PLACE_H

#include <stdint.h>

// A line of a file that was compiled, by the file's name in the submission.
struct place {
    const char *file; // NULL if unknown
    uint32_t line;
    const char *text; // of the line, for reports to quote; may be NULL
};

#endif
