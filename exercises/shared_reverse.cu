// Memory that a block shares
//
// An array declared __shared__ inside a kernel exists once for each block, on the chip, and all the
// block's threads can use it. They do not run in step, though. Before a thread reads what another
// wrote, the whole block must meet at a barrier: __syncthreads().
//
// Make reverseSegments reverse, in place, each run of 128 elements, with one block of 128 threads
// for each. Every thread copies an element into shared memory, and later takes one out of it.
//
// Keep the kernel's name and parameter. The grader launches it from a main of its own, checks that
// the elements pass through shared memory, and looks for races, even those that do no harm this time.

#include <stdio.h>

const int SEGMENT = 128;

__global__ void reverseSegments(int *data)
{
    // TODO: reverse this block's segment through shared memory.
}

int main()
{
    int *data;
    cudaMallocManaged(&data, 2 * SEGMENT * sizeof(int));
    for (int i = 0; i < 2 * SEGMENT; i++)
        data[i] = i;
    reverseSegments<<<2, SEGMENT>>>(data);
    cudaDeviceSynchronize();
    printf("%d and %d should be 127 and 255\n", data[0], data[SEGMENT]);
    cudaFree(data);
    return 0;
}
