#ifndef WARPGRADE_DEVICE_SERVER_CAPTURES_H
#define WARPGRADE_DEVICE_SERVER_CAPTURES_H

// The buffers that the run asks for: a kernel's argument after its last launch, or a harness's result.
//
// A capture only notes where its bytes are. They are copied when something is about to change them, so a
// launch that follows another of the same kernel costs nothing.

#include "device/server/work.h"

struct captures *captures_new(struct arena *arena, const json_t *buffers);
void captures_note_launch(struct server *server, const struct queued_op *op, bool faulted);
// Of a WORK_RESULT.
void captures_carry_out(struct server *server, const struct queued_op *op);

// One of these comes before any change to memory: by the server, by a launch, or by the host, which can write
// managed and pinned memory as soon as it has its reply. The first two also tell the executor.
void captures_preserve(struct server *server, const struct allocation *allocation, uint64_t offset,
                       uint64_t size);
void captures_preserve_all(struct server *server);
void captures_preserve_from_launch(struct server *server, const struct queued_op *op);
void captures_preserve_shared(struct server *server);

void captures_report(struct server *server);

#endif
