// Running totals
//
// A scan turns 3 1 4 1 into its running totals, 3 4 8 9. Each total seems to need the one before it,
// yet a block can find all 256 in eight steps. In the first, every thread adds the element 1 place
// to its left, if there is one. In the next it adds the element 2 places to its left, then 4, and so
// on. Take care that no thread overwrites a value which another has yet to read.
//
// Make blockScan set out[i], for each i below n, to the sum of its block's elements up to and
// including in[i]. Blocks have 256 threads, one for each element, and each block starts from 0.
//
// Keep the kernel's name and parameters. The grader launches it from a main of its own, with several
// lengths, and looks for races and memory errors. To see that the threads work together, it allows
// each block 16 global and 240 shared loads, counted once for each warp, and no thread more than 128
// loads and stores.

#include <stdio.h>

const int THREADS = 256;

__global__ void blockScan(const int *in, int *out, int n)
{
    // TODO: scan the block's elements in shared memory.
}

int main()
{
    const int n = 300;
    int *in, *out;
    cudaMallocManaged(&in, n * sizeof(int));
    cudaMallocManaged(&out, n * sizeof(int));
    for (int i = 0; i < n; i++)
        in[i] = 1;
    blockScan<<<2, THREADS>>>(in, out, n);
    cudaDeviceSynchronize();
    printf("%d %d %d should be 1 256 44\n", out[0], out[255], out[299]);
    cudaFree(in);
    cudaFree(out);
    return 0;
}
