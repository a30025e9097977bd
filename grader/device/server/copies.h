#ifndef WARPGRADE_DEVICE_SERVER_COPIES_H
#define WARPGRADE_DEVICE_SERVER_COPIES_H

#include "device/server/work.h"

void copy_carry_out(struct server *server, struct queued_op *op);

#endif
