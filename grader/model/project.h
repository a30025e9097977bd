#ifndef WARPGRADE_MODEL_PROJECT_H
#define WARPGRADE_MODEL_PROJECT_H

#include "base/arena.h"

// An assignment with a build of its own. Paths start at the assignment's top folder.
struct project {
    const char *command;      // for sh; NULL if warpgrade compiles the sources itself
    const char *program;      // what the command makes; NULL for the only program that it links
    struct strings submitted; // the files that every student writes
};

#endif
