// Make it faster: a million darts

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
    for (int dart = blockIdx.x * blockDim.x + threadIdx.x; dart < n; dart += gridDim.x * blockDim.x)
        mine += dartHits(*seed, dart);
    for (int distance = 16; distance > 0; distance /= 2)
        mine += __shfl_down_sync(0xffffffff, mine, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd(hits, mine);
}

void countHits(const unsigned *seed, int n, int *hits)
{
    cudaMemset(hits, 0, sizeof(int));
    // harmless (one block more): the loop shares the darts among any number of blocks
    // harmless (one block fewer): the loop shares the darts among any number of blocks
    throwDarts<<<256, 256>>>(seed, n, hits);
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
