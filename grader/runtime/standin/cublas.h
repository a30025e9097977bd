#ifndef WARPGRADE_RUNTIME_STANDIN_CUBLAS_H
#define WARPGRADE_RUNTIME_STANDIN_CUBLAS_H

#include "runtime/standin/library.h"

// As cublasStatus_t.
enum {
    BLAS_NOT_INITIALIZED = 1,
    BLAS_ALLOC_FAILED = 3,
    BLAS_INVALID_VALUE = 7,
    BLAS_MAPPING_ERROR = 11,
    BLAS_EXECUTION_FAILED = 13,
    BLAS_NOT_SUPPORTED = 15,
};

// What a cublasHandle_t points at.
struct blas_handle {
    uint64_t stream;
    int scalars_on_device, math_mode, atomics_mode;
};

#endif
