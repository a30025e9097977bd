#ifndef WARPGRADE_DEVICE_LIBRARY_LIBRARY_H
#define WARPGRADE_DEVICE_LIBRARY_LIBRARY_H

// The work of cuBLAS, cuRAND and cuFFT. It is queued like a copy, and is no launch.

#include "device/server/work.h"

void library_carry_out(struct server *server, struct queued_op *op);

#endif
