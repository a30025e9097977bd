// A block's scan from CUB

#include <cub/block/block_scan.cuh>
#include <stdio.h>

const int THREADS = 128, ITEMS = 4;

__global__ void startsOfRuns(const int *lengths, int *starts, int n)
{
    using Scan = cub::BlockScan<int, THREADS>;
    __shared__ Scan::TempStorage storage;
    int first = (blockIdx.x * THREADS + threadIdx.x) * ITEMS, items[ITEMS];
    // harmless (<= for <): the compiler drops the step past the end of an array in registers
    for (int k = 0; k < ITEMS; k++)
        items[k] = first + k < n ? lengths[first + k] : 0;
    Scan(storage).ExclusiveSum(items, items);
    // harmless (<= for <): the compiler drops the step past the end of an array in registers
    for (int k = 0; k < ITEMS; k++)
        if (first + k < n)
            starts[first + k] = items[k];
}

int main()
{
    const int n = 600;
    int *lengths, *starts;
    cudaMallocManaged(&lengths, n * sizeof(int));
    cudaMallocManaged(&starts, n * sizeof(int));
    for (int i = 0; i < n; i++)
        lengths[i] = 2, starts[i] = -1;
    startsOfRuns<<<2, THREADS>>>(lengths, starts, n);
    cudaDeviceSynchronize();
    printf("%d, %d and %d should be 1022, 0 and 174\n", starts[511], starts[512], starts[599]);
    cudaFree(lengths);
    cudaFree(starts);
    return 0;
}
