// Arguments: seed, blocks

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int blocks = atoi(argv[2]);
    int *elements = harness::random_on_device<int>(blocks * 32 * 32, -60000000, 60000000);
    rowSums<<<blocks, 32>>>(elements, harness::unwritten_on_device<int>(blocks * 32));
    cudaDeviceSynchronize();
    return 0;
}
