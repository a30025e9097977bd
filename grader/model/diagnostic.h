#ifndef WARPGRADE_MODEL_DIAGNOSTIC_H
#define WARPGRADE_MODEL_DIAGNOSTIC_H

#include "model/place.h"

#include <stdbool.h>

// What the compiler or the linker said.
struct diagnostic {
    struct place place;
    uint32_t column; // 0 if unknown
    bool warning;
    const char *message;
    const char *remedy; // may be NULL
};

#endif
