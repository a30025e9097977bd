// Find the bug in a bitonic sort
//
// A bitonic sort is a fixed series of steps. In each, every key has one partner, and the two change
// places if they are in the wrong order. The pairs of one step are independent, which suits a GPU, but
// a step must not begin until the one before it has ended everywhere.
//
// sortOnGpu should sort n keys that are on the device, where n is a power of two from 2 to 4096. It
// works up to 256 keys, and fails beyond that. Mend it, so that long arrays are still sorted by many
// blocks. You may change the kernel's parameters.
//
// Keep the names of both functions, and sortOnGpu's parameters. The grader calls it from a main of its
// own, and looks for races and memory errors.

#include <stdio.h>

const int THREADS = 256;

__global__ void bitonic(int *keys, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (int run = 2; run <= n; run *= 2) {
        for (int gap = run / 2; gap > 0; gap /= 2) {
            int partner = i ^ gap;
            if (i < n && i < partner) {
                int mine = keys[i], other = keys[partner];
                bool ascending = (i & run) == 0;
                if ((mine > other) == ascending) {
                    keys[i] = other;
                    keys[partner] = mine;
                }
            }
            __syncthreads();
        }
    }
}

void sortOnGpu(int *keys, int n)
{
    bitonic<<<(n + THREADS - 1) / THREADS, THREADS>>>(keys, n);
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
