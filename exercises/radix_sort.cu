// Sort one bit at a time
//
// A radix sort never compares two keys. It moves the keys whose lowest bit is 0 in front of those where
// it is 1, keeping their order otherwise, and then does the same for the next bit, and the next. Each
// pass is a compaction: a key's new place follows from how many ones stand before it.
//
// Make radixSort sort each block's 256 keys in place, by their lowest `bits` bits, from 1 to 32. Keys
// that agree in those bits must keep their order. Blocks have 256 threads, one for each key, and
// countOnes does the scan for you.
//
// Keep the kernel's name and parameters. The grader launches it from a main of its own, and looks for
// races and memory errors. To see that you sort by bits, it allows three times the solution's
// instructions for a sort by 2 or by 5 bits.

#include <stdio.h>

const int THREADS = 256;

// The whole block must call this. It returns how many threads before this one passed true, and sets
// `all` to how many did in the block.
__device__ int countOnes(bool one, int &all)
{
    __shared__ int inWarp[THREADS / 32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    unsigned ones = __ballot_sync(0xffffffff, one);
    if (lane == 0)
        inWarp[warp] = __popc(ones);
    __syncthreads();
    int before = __popc(ones & ((1u << lane) - 1));
    all = 0;
    for (int w = 0; w < THREADS / 32; w++) {
        before += w < warp ? inWarp[w] : 0;
        all += inWarp[w];
    }
    __syncthreads();
    return before;
}

__global__ void radixSort(unsigned *keys, int bits)
{
    // TODO: for each bit, move this thread's key to its place in shared memory, and take another.
}

int main()
{
    unsigned *keys;
    cudaMallocManaged(&keys, THREADS * sizeof(unsigned));
    for (int i = 0; i < THREADS; i++)
        keys[i] = (i * 37 + 11) % THREADS;
    radixSort<<<1, THREADS>>>(keys, 8);
    cudaDeviceSynchronize();
    printf("%u, %u and %u should be 0, 1 and 255\n", keys[0], keys[1], keys[255]);
    cudaFree(keys);
    return 0;
}
