// Make it faster: a million darts
//
// Throw darts at a square, and the share that land in its quarter circle approaches pi / 4. An ordinary
// random generator makes each number from the one before, which is no use to a million threads. Here
// dart i is a hash of the seed and of i, so any thread can throw any dart, and the count is the same
// however the darts are handed out.
//
// countHits sets *hits to the number of darts, from 0 up to n, that hit. It uses one block, which runs
// on one SM of more than a hundred. Make it faster. Both pointers are on the device, *hits starts with
// any value, and the caller waits. You may replace the kernel, but must throw the same darts.
//
// Keep countHits's name and parameters. The grader calls it with any n from 1 to 2^21, and looks for
// races and memory errors. The data must stay in device memory. Full marks need an estimated time for
// 2^21 darts within 5 times the solution's. To see the estimate:
//
//     warpgrade run --metrics monte_carlo.cu

#include <stdio.h>

__device__ bool dartHits(unsigned seed, unsigned dart)
{
    unsigned bits = seed + dart * 0x9e3779b9u;
    bits = (bits ^ bits >> 16) * 0x85ebca6bu;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
    bits ^= bits >> 16;
    unsigned x = bits >> 17, y = bits & 0x7fff;
    return (x * x + y * y) >> 30 == 0;
}

__global__ void throwDarts(const unsigned *seed, int n, int *hits)
{
    int mine = 0;
    for (int dart = threadIdx.x; dart < n; dart += blockDim.x)
        mine += dartHits(*seed, dart);
    atomicAdd(hits, mine);
}

void countHits(const unsigned *seed, int n, int *hits)
{
    cudaMemset(hits, 0, sizeof(int));
    throwDarts<<<1, 64>>>(seed, n, hits);
}

int main()
{
    const int n = 1 << 21;
    unsigned *seed;
    int *hits;
    cudaMallocManaged(&seed, sizeof(unsigned));
    cudaMallocManaged(&hits, sizeof(int));
    *seed = 1;
    countHits(seed, n, hits);
    cudaDeviceSynchronize();
    printf("%.2f should be 3.14\n", 4.0 * *hits / n);
    cudaFree(seed);
    cudaFree(hits);
    return 0;
}
