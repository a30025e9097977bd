// Add up a block in eight steps
//
// One thread needs 255 additions to sum 256 numbers. A block can do it as a tree, in shared memory:
// 128 threads each add a pair, then 64 add pairs of those sums, and so on, with a barrier after each
// step. This is called a reduction.
//
// Make blockSum set sums[b] to the sum of the elements of block b. Blocks have 256 threads, one for
// each element, and elements from n up count as 0.
//
// Keep the kernel's name and parameters. The grader launches it from a main of its own, with several
// lengths, and looks for races and memory errors. To see that it is a tree, it allows each block 16
// global and 128 shared loads, counted once for each warp, no atomic operations, and no thread more
// than 80 loads and stores.

#include <stdio.h>

const int THREADS = 256;

__global__ void blockSum(const int *in, int *sums, int n)
{
    // TODO: load the block's elements, fold them in half until one is left, and store that.
}

int main()
{
    const int n = 300;
    int *in, *sums;
    cudaMallocManaged(&in, n * sizeof(int));
    cudaMallocManaged(&sums, 2 * sizeof(int));
    for (int i = 0; i < n; i++)
        in[i] = 1;
    blockSum<<<2, THREADS>>>(in, sums, n);
    cudaDeviceSynchronize();
    printf("%d and %d should be 256 and 44\n", sums[0], sums[1]);
    cudaFree(in);
    cudaFree(sums);
    return 0;
}
