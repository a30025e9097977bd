// Make it faster: one sum of a million numbers

#include <stdio.h>

const int THREADS = 256;

__global__ void addAll(const float *in, int n, float *total)
{
    __shared__ float partial[THREADS];
    int t = threadIdx.x;
    float sum = 0;
    for (int i = blockIdx.x * THREADS + t; i < n; i += gridDim.x * THREADS)
        sum += in[i];
    partial[t] = sum;
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half)
            partial[t] += partial[t + half];
    }
    if (t == 0)
        atomicAdd(total, partial[0]);
}

void sumOnGpu(const float *in, int n, float *total)
{
    cudaMemset(total, 0, sizeof(float));
    // harmless (one block more): the loop shares the elements among any number of blocks
    addAll<<<min(512, (n + THREADS - 1) / THREADS), THREADS>>>(in, n, total);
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
