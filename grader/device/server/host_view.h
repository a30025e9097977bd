#ifndef WARPGRADE_DEVICE_SERVER_HOST_VIEW_H
#define WARPGRADE_DEVICE_SERVER_HOST_VIEW_H

#include "device/server/work.h"

struct host_view *host_view_new(struct arena *arena);
void host_op_queued(struct server *server, struct queued_op *op);
// Before and after each turn of a launch.
void host_lend_memory(struct server *server, const struct queued_op *op);
void host_collect_uses(struct server *server, struct queued_op *op);
void host_note_use(struct server *server, struct queued_op *op, const struct allocation *allocation,
                   uint64_t address, uint64_t size, bool written);
// Reports what the host touched too early. It comes once for each op, when it is known or the run is over.
void host_op_retired(struct server *server, const struct queued_op *op);
void host_memory_made(struct server *server, const struct allocation *allocation);
// Until the host touches it.
void host_close_memory(struct server *server, const struct allocation *allocation);
void host_memory_freed(struct server *server, const struct allocation *allocation);
// Whether an idle host could tell if pending work ran.
bool host_may_be_waiting(struct server *server);
// Brings the program's mapping, and the protection of its pages, up to date.
void host_update(struct server *server);
bool host_shares_memory(const struct server *server);

#endif
