// Running totals across blocks

#include <stdio.h>

const int THREADS = 256;

// Scans each block's elements by themselves. in and out may be the same, and sums may be null.
__global__ void scanBlocks(const int *in, int *out, int *sums, int n)
{
    __shared__ int running[THREADS];
    int t = threadIdx.x, i = blockIdx.x * THREADS + t;
    int total = i < n ? in[i] : 0;
    // harmless (<= for <): in one more step, no thread has an element that far to its left
    for (int distance = 1; distance < THREADS; distance *= 2) {
        running[t] = total;
        __syncthreads();
        if (t >= distance)
            total += running[t - distance];
        __syncthreads();
    }
    if (i < n)
        out[i] = total;
    if (sums && t == THREADS - 1)
        sums[blockIdx.x] = total;
}

__global__ void addEarlierBlocks(int *out, const int *sums, int n)
{
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (blockIdx.x > 0 && i < n)
        out[i] += sums[blockIdx.x - 1];
}

void scanOnGpu(const int *in, int *out, int n)
{
    int blocks = (n + THREADS - 1) / THREADS, *sums;
    cudaMalloc(&sums, blocks * sizeof(int));
    scanBlocks<<<blocks, THREADS>>>(in, out, sums, n);
    // harmless (one thread fewer): no block needs the last block's running total
    // harmless (one block more): the kernel's guard idles the extra threads
    scanBlocks<<<1, THREADS>>>(sums, sums, nullptr, blocks);
    // harmless (one block more): the kernel's guard idles the extra threads
    addEarlierBlocks<<<blocks, THREADS>>>(out, sums, n);
    cudaFree(sums);
}

int main()
{
    const int n = 1000;
    int *in, *out;
    cudaMallocManaged(&in, n * sizeof(int));
    cudaMallocManaged(&out, n * sizeof(int));
    for (int i = 0; i < n; i++)
        in[i] = 2, out[i] = 0;
    scanOnGpu(in, out, n);
    cudaDeviceSynchronize();
    printf("%d and %d should be 514 and 2000\n", out[256], out[999]);
    cudaFree(in);
    cudaFree(out);
    return 0;
}
