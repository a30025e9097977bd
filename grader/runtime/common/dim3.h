#ifndef WARPGRADE_RUNTIME_COMMON_DIM3_H
#define WARPGRADE_RUNTIME_COMMON_DIM3_H

#include <stdint.h>

// As CUDA passes it.
struct dim3 {
    uint32_t x, y, z;
};

#endif
