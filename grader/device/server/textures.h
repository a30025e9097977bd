#ifndef WARPGRADE_DEVICE_SERVER_TEXTURES_H
#define WARPGRADE_DEVICE_SERVER_TEXTURES_H

#include "device/server/state.h"

struct array {
    struct array_request shape;
    uint64_t address, element_size;
};

const struct texture *texture_find(void *server, uint64_t handle);

#endif
