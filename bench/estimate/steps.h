// STEP launches a kernel once and prints its job and name. Each kernel may be in only one step of a program.
//
// With -DTIMED it also prints the kernel's time on a GPU in microseconds: the median of 15 launches, each
// between two events and after other data has pushed the kernel's own out of the L2 cache.
#include <algorithm>
#include <stdio.h>
#include <stdlib.h>
#include <vector>

#define INDEX int(blockIdx.x * blockDim.x + threadIdx.x)
#define THREADS int(gridDim.x * blockDim.x)
#define ROW int(blockIdx.y * blockDim.y + threadIdx.y)

__host__ __device__ inline unsigned noise(unsigned x)
{
    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return x ^ x >> 16;
}

template <class T, class F> T *array(size_t count, F element)
{
    std::vector<T> host(count);
    for (size_t i = 0; i < count; i++)
        host[i] = element(unsigned(i));
    T *device;
    cudaMalloc(&device, count * sizeof(T));
    cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice);
    return device;
}

template <class T> T *zeros(size_t count)
{
    T *device;
    cudaMalloc(&device, count * sizeof(T));
    cudaMemset(device, 0, count * sizeof(T));
    return device;
}

template <class T = float> T *fractions(size_t count)
{
    return array<T>(count, [](unsigned i) { return T(noise(i) % 1000 + 1) / 1000; });
}

inline int *integers(size_t count, unsigned below)
{
    return array<int>(count, [=](unsigned i) { return int(noise(i) % below); });
}

#ifdef TIMED
__global__ void sweep(int4 *other)
{
    if (other[INDEX].x)
        other[0].y = 1;
}

template <class F> void step(const char *job, const char *kernel, F launch)
{
    static int4 *other = zeros<int4>(1 << 24);
    cudaEvent_t before, after;
    cudaEventCreate(&before);
    cudaEventCreate(&after);
    float times[17];
    for (float &time : times) {
        sweep<<<1 << 16, 256>>>(other);
        cudaEventRecord(before);
        launch();
        cudaEventRecord(after);
        if (cudaEventSynchronize(after) || cudaGetLastError())
            exit(fprintf(stderr, "%s failed\n", kernel));
        cudaEventElapsedTime(&time, before, after);
    }
    std::sort(times + 2, times + 17);
    printf("%s\t%s\t%.1f\n", job, kernel, times[9] * 1000);
}
#else
template <class F> void step(const char *job, const char *kernel, F launch)
{
    launch();
    cudaDeviceSynchronize();
    printf("%s\t%s\n", job, kernel);
}
#endif

#define STEP(job, kernel, grid, block, ...) step(job, #kernel, [&] { kernel<<<grid, block>>>(__VA_ARGS__); })
