// Times each job that is named as a benchmark would: the median of 21 runs between two events, each after the
// L2 cache has been filled with other data.
#include "jobs.cu"
#include <algorithm>
#include <cstdio>

__global__ void scramble(unsigned *values) {
    unsigned i = blockIdx.x * 256 + threadIdx.x, x = i * 2654435761u;
    x = (x ^ x >> 15) * 2246822519u;
    values[i] = x ^ x >> 13;
}

__global__ void evict(const int4 *other, int *never) {
    if (other[blockIdx.x * 256 + threadIdx.x].x) *never = 1;
}

void time_with_events(unsigned *a, unsigned *b, unsigned *c) {
    int4 *other;
    cudaMalloc(&other, sizeof(int4) << 24);
    cudaMemset(other, 0, sizeof(int4) << 24);
    cudaEvent_t start, stop;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    float times[24];
    for (float &time : times) {
        evict<<<1 << 16, 256>>>(other, nullptr);
        cudaEventRecord(start);
        solve(a, b, c);
        cudaEventRecord(stop);
        cudaEventSynchronize(stop);
        cudaEventElapsedTime(&time, start, stop);
    }
    std::sort(times + 3, times + 24);
    cudaFree(other);
    printf("%g\n", times[13] / 1000);
}

int main(int count, char **argv) {
    for (int i = 1; i < count; i++) {
        unsigned *a, *b, *c;
        prepare(argv[i], a, b, c);
        for (unsigned *input : {a, b}) scramble<<<N / 256, 256>>>(input);
        time_with_events(a, b, c);
        for (unsigned *array : {a, b, c, spare}) cudaFree(array);
    }
    return cudaGetLastError();
}
