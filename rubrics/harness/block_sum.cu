// Arguments: seed, n

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]), blocks = harness::blocks_for(elements, 256);
    int *inputs = harness::random_on_device<int>(elements, -8000000, 8000000);
    blockSum<<<blocks, 256>>>(inputs, harness::unwritten_on_device<int>(blocks), elements);
    cudaDeviceSynchronize();
    return 0;
}
