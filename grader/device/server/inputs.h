#ifndef WARPGRADE_DEVICE_SERVER_INPUTS_H
#define WARPGRADE_DEVICE_SERVER_INPUTS_H

// Secret inputs: a rubric's, which fill a kernel's arguments before its first launch, and a harness's.

#include "device/server/work.h"

struct inputs *inputs_new(struct arena *arena, size_t count);
void inputs_fill_arguments(struct server *server, const struct queued_op *op);
// After a copy or memset. See secret_late_chunk.
void inputs_hear_copy(struct server *server, const struct work *work, struct allocation *to,
                      const struct allocation *from);
// Of a WORK_INPUT.
void inputs_carry_out(struct server *server, const struct queued_op *op);
void inputs_report_unfilled(struct server *server);

#endif
