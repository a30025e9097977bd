// The shapes that a block may have

#include <stdio.h>

// harmless (one thread does everything): one thread is meant to speak for the block
__global__ void describeBlock()
{
    if (threadIdx.x == 0 && threadIdx.y == 0 && threadIdx.z == 0)
        printf("%d x %d x %d = %d threads\n", blockDim.x, blockDim.y, blockDim.z,
               blockDim.x * blockDim.y * blockDim.z);
}

bool launchIfLegal(dim3 block)
{
    if (block.x > 1024 || block.y > 1024 || block.z > 64)
        return false;
    unsigned threads = block.x * block.y * block.z;
    if (threads == 0 || threads > 1024)
        return false;
    describeBlock<<<1, block>>>();
    cudaDeviceSynchronize();
    return true;
}

int main()
{
    printf("8 x 4 x 2 is %s\n", launchIfLegal(dim3(8, 4, 2)) ? "legal" : "refused");
    printf("32 x 32 x 2 is %s\n", launchIfLegal(dim3(32, 32, 2)) ? "legal" : "refused");
    return 0;
}
