// Find the bug in a sum that the last block finishes
//
// Blocks cannot wait for each other at a barrier, but they can count themselves off with an atomic
// operation, and whichever comes last knows that all the others have got that far. It does not follow
// that it can see what they wrote: a GPU may let a thread's stores arrive in any order.
// __threadfence() makes a thread's earlier stores visible to the whole GPU before its later ones.
//
// In sumInOneLaunch each block leaves a partial sum, and the last block adds those up. On a GPU it is
// right nearly always. Mend it. A run that happens to be right is not enough.
//
// Keep the kernel's name and parameters, the partial sums, and the count. The grader launches it from
// a main of its own, in blocks of 128 threads with *done at 0, and looks for races.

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
