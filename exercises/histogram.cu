// A histogram for each block
//
// A histogram counts how often each value occurs. One atomicAdd on global memory for each element is
// right, but slow: thousands of threads queue at the same few counters. It is faster to give each
// block its own counters in shared memory, count there, and add them to the global ones at the end.
//
// Make histogram add to bins[v] the number of bytes in data that equal v, for v from 0 to 255. It
// must work for any launch: there may be fewer threads than bytes, and a block may have more or
// fewer threads than there are bins.
//
// Keep the kernel's name and parameters. The grader launches it from a main of its own, with the bins
// at 0. It checks that all blocks and threads share the bytes, allows each block 256 atomic
// operations on global memory, and looks for races and memory errors.

#include <stdio.h>

const int BINS = 256;

__global__ void histogram(const unsigned char *data, int n, unsigned *bins)
{
    // TODO: clear the block's counters, count into them, and add them to bins.
}

int main()
{
    const int n = 3000;
    unsigned char *data;
    unsigned *bins;
    cudaMallocManaged(&data, n);
    cudaMallocManaged(&bins, BINS * sizeof(unsigned));
    cudaMemset(bins, 0, BINS * sizeof(unsigned));
    for (int i = 0; i < n; i++)
        data[i] = i % 3 * 100;
    histogram<<<2, 128>>>(data, n, bins);
    cudaDeviceSynchronize();
    printf("%u, %u and %u should each be 1000\n", bins[0], bins[100], bins[200]);
    cudaFree(data);
    cudaFree(bins);
    return 0;
}
