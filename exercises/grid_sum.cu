// Make it faster: one sum of a million numbers
//
// Atomic operations on one address happen one after another, however many threads ask. This sum makes
// a million of them. A block can add its own elements first, as block_sum and warp_shuffle did, and
// then make a single atomicAdd. It is cheaper still if each thread first adds several elements in a
// grid-stride loop.
//
// sumOnGpu sets *total to the sum of n floats. Make it faster. Both pointers are on the device, *total
// starts with any value, and the caller waits. You may replace the kernel, and launch what you like.
//
// Keep sumOnGpu's name and parameters. The grader calls it with any n from 1 to 2,500,000, allows for
// rounding, and looks for races and memory errors. The data must stay in device memory. Full marks need
// an estimated time for 2^20 elements within 6 times the solution's. To see the estimate:
//
//     warpgrade run --metrics grid_sum.cu

#include <stdio.h>

__global__ void addAll(const float *in, int n, float *total)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        atomicAdd(total, in[i]);
}

void sumOnGpu(const float *in, int n, float *total)
{
    cudaMemset(total, 0, sizeof(float));
    addAll<<<(n + 255) / 256, 256>>>(in, n, total);
}

int main()
{
    const int n = 1 << 20;
    float *in, *total;
    cudaMallocManaged(&in, n * sizeof(float));
    cudaMallocManaged(&total, sizeof(float));
    for (int i = 0; i < n; i++)
        in[i] = i % 3 == 0;
    sumOnGpu(in, n, total);
    cudaDeviceSynchronize();
    printf("%g should be 349526\n", *total);
    cudaFree(in);
    cudaFree(total);
    return 0;
}
