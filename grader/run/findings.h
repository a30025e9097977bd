#ifndef WARPGRADE_RUN_FINDINGS_H
#define WARPGRADE_RUN_FINDINGS_H

#include "compile/program.h"
#include "model/observation.h"

// Does for a run's findings what the device cannot, as it sends each at once and never sees the source: puts
// causes before their effects, and names the parameters that they mention.
void findings_finish(struct arena *arena, const struct program *program, struct observation *observation);

#endif
