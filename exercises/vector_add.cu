// Arrays longer than a block
//
// A block holds at most 1024 threads, so a longer array takes several. Each thread's element is then
//
//     blockIdx.x * blockDim.x + threadIdx.x
//
// Unless the length is a multiple of the block's size, the last block has threads to spare. They
// must not touch the arrays.
//
// 1. Make the kernel set c[i] = a[i] + b[i] for each i below n, with a thread for each element and
//    blocks of any size.
// 2. Make addOnGpu add two arrays that are on the host: allocate, copy in, launch vectorAdd once
//    with a thread for each element and no spare block, copy out, and free.
//
// Keep the names and parameters. The grader calls both from a main of its own, with any n from 1
// to a million, and looks for accesses out of bounds.

#include <stdio.h>

__global__ void vectorAdd(const float *a, const float *b, float *c, int n)
{
    // TODO: compute this thread's element, if it has one.
}

void addOnGpu(const float *a, const float *b, float *c, int n)
{
    // TODO: leave the sums in c.
}

int main()
{
    const int n = 2000;
    float a[n], b[n], c[n] = {0};
    for (int i = 0; i < n; i++) {
        a[i] = i;
        b[i] = 2 * i;
    }
    addOnGpu(a, b, c, n);
    printf("c[1999] = %g, and should be 5997\n", c[1999]);
    return 0;
}
