// A block's scan from CUB
//
// Thrust is called from the host. CUB, which it is built on, also has parts for use inside your own
// kernel. Each is a class, which needs some shared memory, and which the whole block calls together:
//
//     using Scan = cub::BlockScan<int, THREADS>;
//     __shared__ Scan::TempStorage storage;
//     Scan(storage).ExclusiveSum(items, items);   // int items[ITEMS]
//
// Thread 0 holds the block's first ITEMS elements, thread 1 the next, and so on. An exclusive sum
// gives each element the total of those before it, without itself.
//
// Make startsOfRuns set starts[i], for each i below n, to the sum of the lengths before i in its block.
// A block has 128 threads and 512 elements, and each block starts from 0.
//
// Keep the kernel's name and parameters. The grader launches it from a main of its own, checks that you
// use cub::BlockScan, and looks for races and memory errors.

#include <cub/block/block_scan.cuh>
#include <stdio.h>

const int THREADS = 128, ITEMS = 4;

__global__ void startsOfRuns(const int *lengths, int *starts, int n)
{
    // TODO: load this thread's four elements, scan, and store them.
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
