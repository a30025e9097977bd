#ifndef WARPGRADE_DEVICE_SERVER_DEVICE_H
#define WARPGRADE_DEVICE_SERVER_DEVICE_H

#include "device/server/state.h"

void device_reset_limits(struct server *server);
void device_carry_out_reset(struct server *server, uint32_t place);

#endif
