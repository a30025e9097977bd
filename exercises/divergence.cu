// Keep a warp on one path
//
// A warp runs one instruction at a time. When its lanes disagree at a branch it diverges: it runs
// both sides in turn, each with some lanes switched off. A branch costs nothing extra when whole
// warps go the same way, and you are free to choose which thread takes which element.
//
// scramble gives even elements one long job and odd elements another, so every warp runs both. Hand
// out the elements, one to each thread, so that no warp diverges, and keep every result the same.
//
// Keep the kernel's name and parameters. The grader launches it as main does, on whole blocks of 256
// threads. It checks that no branch diverges, that a warp runs the instructions of only one job,
// and that there are no races or memory errors. The estimated time for a long array may be 3 times the
// solution's. To see it, and the counts:
//
//     warpgrade run --metrics divergence.cu

#include <stdio.h>

const int THREADS = 256;

__device__ unsigned evenJob(unsigned value, int rounds)
{
    for (int round = 0; round < rounds; round++)
        value = value * 69069 + (value >> 7);
    return value;
}

__device__ unsigned oddJob(unsigned value, int rounds)
{
    for (int round = 0; round < rounds; round++)
        value ^= (value << 5) + (value >> 3);
    return value;
}

__global__ void scramble(unsigned *data, int rounds)
{
    // TODO: choose i so that the lanes of a warp agree.
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i % 2 == 0)
        data[i] = evenJob(data[i], rounds);
    else
        data[i] = oddJob(data[i], rounds);
}

int main()
{
    unsigned *data, checksum = 0;
    cudaMallocManaged(&data, 2 * THREADS * sizeof(unsigned));
    for (int i = 0; i < 2 * THREADS; i++)
        data[i] = i;
    scramble<<<2, THREADS>>>(data, 101);
    cudaDeviceSynchronize();
    for (int i = 0; i < 2 * THREADS; i++)
        checksum = 31 * checksum + data[i];
    printf("checksum %08x, which your change must not alter\n", checksum);
    cudaFree(data);
    return 0;
}
