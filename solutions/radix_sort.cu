// Sort one bit at a time

#include <stdio.h>

const int THREADS = 256;

// The whole block must call this. It returns how many threads before this one passed true, and sets
// `all` to how many did in the block.
__device__ int countOnes(bool one, int &all)
{
    __shared__ int inWarp[THREADS / 32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    unsigned ones = __ballot_sync(0xffffffff, one);
    // harmless (no guard): every lane then stores the same count
    if (lane == 0)
        inWarp[warp] = __popc(ones);
    __syncthreads();
    int before = __popc(ones & ((1u << lane) - 1));
    all = 0;
    for (int w = 0; w < THREADS / 32; w++) {
        before += w < warp ? inWarp[w] : 0;
        all += inWarp[w];
    }
    // harmless (no __syncthreads): radixSort's own barrier comes before the next call
    __syncthreads();
    return before;
}

__global__ void radixSort(unsigned *keys, int bits)
{
    __shared__ unsigned moved[THREADS];
    int t = threadIdx.x, i = blockIdx.x * THREADS + t;
    unsigned key = keys[i];
    for (int bit = 0; bit < bits; bit++) {
        bool one = key >> bit & 1;
        int all, before = countOnes(one, all);
        moved[one ? THREADS - all + before : t - before] = key;
        __syncthreads();
        key = moved[t];
    }
    keys[i] = key;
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
