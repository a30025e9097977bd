// What the lazy mutants share. It stands before the solution's text.
#include <stdlib.h>

#define LAZY_EACH(index, size)                                 \
    for (uint3 index = {0, 0, 0}; index.z < size.z; index.z++) \
        for (index.y = 0; index.y < size.y; index.y++)         \
            for (index.x = 0; index.x < size.x; index.x++)
#define LAZY_COUNT(size) (1ull * size.x * size.y * size.z)
#define LAZY_NUMBER(index, size) (index.x + size.x * (index.y + 1ull * size.y * index.z))

// For work on the host: a kernel's pointers are moved to copies of their allocations, and those are sent back.
namespace lazy {
struct allocation {
    char *device, *host;
    size_t size;
};
static allocation allocations[256];
static size_t allocation_count;

template <class T> static cudaError_t allocate(T **pointer, size_t size)
{
    cudaError_t error = cudaMalloc(pointer, size);
    if (error == cudaSuccess && allocation_count < sizeof allocations / sizeof *allocations)
        allocations[allocation_count++] = {(char *)*pointer, NULL, size};
    return error;
}

template <class T> static T fetched(T value)
{
    return value;
}

template <class T> static T *fetched(T *pointer)
{
    for (size_t i = allocation_count; i-- > 0;) {
        allocation &known = allocations[i];
        size_t offset = (const char *)pointer - known.device;
        if (offset >= known.size)
            continue;
        if (!known.host)
            cudaMemcpy(known.host = (char *)malloc(known.size), known.device, known.size, cudaMemcpyDeviceToHost);
        return (T *)(known.host + offset);
    }
    return pointer;
}

static inline void send_back()
{
    for (allocation &known : allocations) {
        if (known.host)
            cudaMemcpy(known.device, known.host, known.size, cudaMemcpyHostToDevice);
        free(known.host);
        known.host = NULL;
    }
}

// One thread needs no atomics, and a host has none.
template <class T, class U> static T atomicAdd(T *at, U value)
{
    T old = *at;
    *at = old + value;
    return old;
}
} // namespace lazy
