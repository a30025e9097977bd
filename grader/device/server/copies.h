#ifndef WARPGRADE_DEVICE_SERVER_COPIES_H
#define WARPGRADE_DEVICE_SERVER_COPIES_H

#include "device/server/work.h"

// Of a WORK_COPY or WORK_FILL. It is the two steps below.
void copy_carry_out(struct server *server, struct queued_op *op);
// Finds the two sides, NULL for the program's own memory. False if one has been freed since the work was
// checked.
bool copy_prepare(struct server *server, struct work *work, struct allocation **to, struct allocation **from);
void copy_move_bytes(struct server *server, struct queued_op *op, struct allocation *to,
                     struct allocation *from);

#endif
