#ifndef WARPGRADE_DEVICE_SERVER_PROGRESS_H
#define WARPGRADE_DEVICE_SERVER_PROGRESS_H

// The limits on kernels' work, which tell a slow kernel from an endless one.

#include "device/server/work.h"

struct progress *progress_new(struct arena *arena);
// Tells warpgrade how far a long piece of work has got, unless it has just been told.
void progress_report(struct server *server, const char *name, uint64_t done, uint64_t total);
// Comes after each slice of a launch. It stops the run at a limit, and now and then tells how far it has got.
void progress_judge(struct server *server, struct queued_op *op);
// The work after which progress_judge must be asked again, since a limit has then been passed.
uint64_t progress_work_allowed(const struct server *server);

#endif
