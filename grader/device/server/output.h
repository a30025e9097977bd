#ifndef WARPGRADE_DEVICE_SERVER_OUTPUT_H
#define WARPGRADE_DEVICE_SERVER_OUTPUT_H

#include "device/server/work.h"

struct executor_hooks output_hooks(struct server *server);
// Takes the text of a launch that the host knows to be done, and holds it for the next flushing call.
void output_hold(struct server *server, struct queued_op *op);
void output_flush(struct server *server);
void output_report_lost(struct server *server);
void output_discard(struct server *server);

#endif
