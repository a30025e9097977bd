#ifndef WARPGRADE_RUN_SANITIZER_LOG_H
#define WARPGRADE_RUN_SANITIZER_LOG_H

#include "compile/program.h"
#include "model/observation.h"

// Adds the findings in a log of compute-sanitizer's to the observation, one for each kind and line. False,
// with the tool's own complaint in `problem`, if the log does not show that the whole run was checked.
bool sanitizer_log_read(struct arena *arena, const struct program *program, struct bytes log,
                        struct observation *observation, const char **problem);

#endif
