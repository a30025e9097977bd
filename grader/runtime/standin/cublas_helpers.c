// cuBLAS's handles, and its copies of vectors and matrices.
#include "runtime/standin/cublas.h"

#include <stdlib.h>

static const struct status_words {
    int status;
    const char *name, *text;
} STATUSES[] = {
    {0, "CUBLAS_STATUS_SUCCESS", "success"},
    {1, "CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"},
    {3, "CUBLAS_STATUS_ALLOC_FAILED", "the resource allocation failed"},
    {7, "CUBLAS_STATUS_INVALID_VALUE", "an unsupported value or parameter was passed to the function"},
    {8, "CUBLAS_STATUS_ARCH_MISMATCH",
     "the function requires an architectural feature absent from the device"},
    {11, "CUBLAS_STATUS_MAPPING_ERROR", "an access to GPU memory space failed"},
    {13, "CUBLAS_STATUS_EXECUTION_FAILED", "the function failed to launch on the GPU"},
    {14, "CUBLAS_STATUS_INTERNAL_ERROR", "an internal operation failed"},
    {15, "CUBLAS_STATUS_NOT_SUPPORTED", "the requested functionality is not supported"},
    {16, "CUBLAS_STATUS_LICENSE_ERROR", "the license check failed"},
};

static struct status_words words_for(int status)
{
    for (size_t i = 0; i < COUNT_OF(STATUSES); i++)
        if (STATUSES[i].status == status)
            return STATUSES[i];
    return (struct status_words){status, "<unknown>", "<unknown>"};
}

HOOK(const char *, cublasGetStatusName, (int status))
{
    return words_for(status).name;
}

HOOK(const char *, cublasGetStatusString, (int status))
{
    return words_for(status).text;
}

// As cuBLAS does, it waits for the device.
static int destroy(struct blas_handle *handle)
{
    free(handle);
    ASK(internal(CALL_library_wait), .stream = 0);
    return 0;
}

// A column is a row to cudaMemcpy2D. So is each element of a vector that has gaps.
static int copy(enum call_id call, enum copy_kind kind, int rows, int columns, int size, const void *from,
                int from_step, void *to, int to_step, uint64_t stream)
{
    if (rows < 0 || columns < 0 || size <= 0 || from_step <= 0 || to_step <= 0)
        return BLAS_INVALID_VALUE;
    struct copy_request request = {
        .to = {.address = address_of(to), .pitch = (uint64_t)to_step * (uint64_t)size},
        .from = {.address = address_of(from), .pitch = (uint64_t)from_step * (uint64_t)size},
        .width = (uint64_t)rows * (uint64_t)size,
        .height = (uint64_t)columns,
        .depth = 1,
        .kind = kind,
        .shape = COPY_2D};
    if (columns <= 1 || (from_step == rows && to_step == rows)) {
        request.width *= request.height;
        request.height = 1;
        request.shape = COPY_LINEAR;
    }
    return ASK(internal(call), .stream = stream, .tail = {(const char *)&request, sizeof request}).error
               ? BLAS_MAPPING_ERROR
               : 0;
}

// clang-format off
#define ON_HANDLE(...) handle ? (__VA_ARGS__, 0) : BLAS_NOT_INITIALIZED
#define SETTING(name, type, field)                                                                          \
    LIBRARY_CALL(cublasSet##name, (struct blas_handle *handle, type value), ON_HANDLE(handle->field = value)) \
    LIBRARY_CALL(cublasGet##name, (struct blas_handle *handle, type *value), ON_HANDLE(*value = handle->field))
#define SIDES int size, const void *from, int from_step, void *to, int to_step
#define COPIES(way, kind)                                                                            \
    LIBRARY_CALL(cublas##way##Vector, (int count, SIDES),                                            \
                 copy(CALL_cublas##way, kind, 1, count, size, from, from_step, to, to_step, 0))      \
    LIBRARY_CALL(cublas##way##Matrix, (int rows, int columns, SIDES),                                \
                 copy(CALL_cublas##way, kind, rows, columns, size, from, from_step, to, to_step, 0)) \
    LIBRARY_CALL(cublas##way##VectorAsync, (int count, SIDES, uint64_t stream),                      \
                 copy(CALL_cublas##way##Async, kind, 1, count, size, from, from_step, to, to_step, stream)) \
    LIBRARY_CALL(cublas##way##MatrixAsync, (int rows, int columns, SIDES, uint64_t stream),          \
                 copy(CALL_cublas##way##Async, kind, rows, columns, size, from, from_step, to, to_step, stream))

LIBRARY_CALL(cublasCreate_v2, (struct blas_handle **made), made && (*made = calloc(1, sizeof **made)) ? 0 : BLAS_ALLOC_FAILED)
LIBRARY_CALL(cublasDestroy_v2, (struct blas_handle *handle), handle ? destroy(handle) : BLAS_NOT_INITIALIZED)
LIBRARY_CALL(cublasGetVersion_v2, (struct blas_handle *handle, int *version), ((void)handle, *version = standin_cudart_version() / 1000 * 10000, 0))
LIBRARY_CALL(cublasSetWorkspace_v2, (struct blas_handle *handle), ON_HANDLE((void)0))
SETTING(Stream_v2, uint64_t, stream)
SETTING(PointerMode_v2, int, scalars_on_device)
SETTING(MathMode, int, math_mode)
SETTING(AtomicsMode, int, atomics_mode)
COPIES(Set, COPY_HOST_TO_DEVICE)
COPIES(Get, COPY_DEVICE_TO_HOST)
// clang-format on
