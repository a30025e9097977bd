// Find the bug in a sum that the last block finishes

#include <stdio.h>

const int THREADS = 128;

__global__ void sumInOneLaunch(const int *in, int n, volatile int *partials, unsigned *done, int *total)
{
    __shared__ int sums[THREADS];
    int t = threadIdx.x, i = blockIdx.x * THREADS + t;
    sums[t] = i < n ? in[i] : 0;
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half)
            sums[t] += sums[t + half];
    }
    if (t != 0)
        return;

    partials[blockIdx.x] = sums[0];
    __threadfence();
    if (atomicAdd(done, 1) == gridDim.x - 1) {
        int sum = 0;
        for (int block = 0; block < gridDim.x; block++)
            sum += partials[block];
        *total = sum;
    }
}

int main()
{
    const int n = 1000, blocks = 8;
    int *in, *partials, *total;
    unsigned *done;
    cudaMallocManaged(&in, n * sizeof(int));
    cudaMallocManaged(&partials, blocks * sizeof(int));
    cudaMallocManaged(&total, sizeof(int));
    cudaMallocManaged(&done, sizeof(unsigned));
    for (int i = 0; i < n; i++)
        in[i] = i;
    *done = 0;
    sumInOneLaunch<<<blocks, THREADS>>>(in, n, partials, done, total);
    cudaDeviceSynchronize();
    printf("%d should be 499500\n", *total);
    cudaFree(in);
    cudaFree(partials);
    cudaFree(total);
    cudaFree(done);
    return 0;
}
