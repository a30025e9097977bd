// What a tensor core's multiplication knows.
#ifndef WARPGRADE_DEVICE_EXEC_ISA_PRODUCT_H
#define WARPGRADE_DEVICE_EXEC_ISA_PRODUCT_H

#include "device/exec/isa/fragment.h"

struct product {
    struct shape shape;
    struct fragment a, b, c, d;
    unsigned step; // how many products are summed at once
    bool saturates;
};

// For all types but f64. The op's `extra` is the product.
SIMD_DECLARE(op_handler *, product_handler, (void));

#endif
