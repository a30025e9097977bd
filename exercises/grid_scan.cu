// Running totals across blocks
//
// A block can scan its own 256 elements, but it also needs the sum of all the blocks before it. Those
// sums are themselves running totals, of the blocks' sums. So a long scan takes three launches: scan
// each block and note its sum, scan those sums, and add to each block what came before it. The end of
// a launch is the barrier that blocks otherwise lack.
//
// Make scanOnGpu set out[i] = in[0] + ... + in[i], for any n from 1 to 65536, with a thread for each
// element. Both pointers are on the device, and all data must stay in device memory. scanBlocks is
// finished, and serves for the first two steps.
//
// Keep scanOnGpu's name and parameters. The grader calls it from a main of its own, on numbers that
// only kernels can see, and looks for races, memory errors and leaks. In a scan of 65536 elements,
// no thread of a kernel may make more than 250 loads and stores.

#include <stdio.h>

const int THREADS = 256;

// Scans each block's elements by themselves. in and out may be the same, and sums may be null.
__global__ void scanBlocks(const int *in, int *out, int *sums, int n)
{
    __shared__ int running[THREADS];
    int t = threadIdx.x, i = blockIdx.x * THREADS + t;
    int total = i < n ? in[i] : 0;
    for (int distance = 1; distance < THREADS; distance *= 2) {
        running[t] = total;
        __syncthreads();
        if (t >= distance)
            total += running[t - distance];
        __syncthreads();
    }
    if (i < n)
        out[i] = total;
    if (sums && t == THREADS - 1)
        sums[blockIdx.x] = total;
}

// TODO: a kernel that adds to each element the total of the blocks before its own.

void scanOnGpu(const int *in, int *out, int n)
{
    // TODO: allocate room for the blocks' sums, make the three launches, and free it.
}

int main()
{
    const int n = 1000;
    int *in, *out;
    cudaMallocManaged(&in, n * sizeof(int));
    cudaMallocManaged(&out, n * sizeof(int));
    for (int i = 0; i < n; i++)
        in[i] = 2, out[i] = 0;
    scanOnGpu(in, out, n);
    cudaDeviceSynchronize();
    printf("%d and %d should be 514 and 2000\n", out[256], out[999]);
    cudaFree(in);
    cudaFree(out);
    return 0;
}
