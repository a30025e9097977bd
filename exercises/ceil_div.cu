// Just enough blocks
//
// How many blocks of 4 threads do n elements need? n / 4 rounds down, and leaves three of 15
// elements out. n / 4 + 1 is right for 15, but gives 16 elements a fifth block with nothing to do.
// You need a division that rounds up.
//
// Make blocksFor return the fewest blocks that have a thread for each of n elements, for any n from 1
// to 2,000,000,000 and any block size from 1 to 1024. Leave the kernel and main as they are. The
// grader gives main other sizes, and looks at the launch. You can too:
//
//     warpgrade run ceil_div.cu -- 16 4

#include <stdio.h>
#include <stdlib.h>

int blocksFor(int n, int threads)
{
    // TODO: round up.
    return n / threads;
}

__global__ void visit(int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        printf("element %d\n", i);
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 15;
    int threads = argc > 2 ? atoi(argv[2]) : 4;
    int blocks = blocksFor(n, threads);
    printf("%d elements take %d blocks of %d\n", n, blocks, threads);
    visit<<<blocks, threads>>>(n);
    cudaDeviceSynchronize();
    return 0;
}
