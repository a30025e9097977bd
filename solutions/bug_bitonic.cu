// Find the bug in a bitonic sort

#include <stdio.h>

const int THREADS = 256;

__global__ void bitonic(int *keys, int n, int run, int gap)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, partner = i ^ gap;
    if (i >= n)
        return;
    // harmless (<= for <): no thread is its own partner
    if (i < partner) {
        int mine = keys[i], other = keys[partner];
        bool ascending = (i & run) == 0;
        // harmless (>= for >): equal keys may change places
        if ((mine > other) == ascending) {
            keys[i] = other;
            keys[partner] = mine;
        }
    }
}

void sortOnGpu(int *keys, int n)
{
    for (int run = 2; run <= n; run *= 2)
        for (int gap = run / 2; gap > 0; gap /= 2)
            // harmless (one block more): the kernel's guard idles the extra threads
            // harmless (one thread more): the kernel's guard idles the extra threads
            bitonic<<<(n + THREADS - 1) / THREADS, THREADS>>>(keys, n, run, gap);
}

int main()
{
    const int n = 1024;
    int *keys;
    cudaMallocManaged(&keys, n * sizeof(int));
    for (int i = 0; i < n; i++)
        keys[i] = (i * 37 + 11) % n;
    sortOnGpu(keys, n);
    cudaDeviceSynchronize();
    int misplaced = 0;
    for (int i = 0; i < n; i++)
        misplaced += keys[i] != i;
    printf("the number of misplaced keys is %d, and should be 0\n", misplaced);
    cudaFree(keys);
    return 0;
}
