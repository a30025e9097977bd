// Arguments: seed, blocks

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int blocks = atoi(argv[2]);
    reverseSegments<<<blocks, 128>>>(harness::random_on_device<int>(128 * blocks, INT_MIN, INT_MAX));
    cudaDeviceSynchronize();
    return 0;
}
