// Arguments: seed, n

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]);
    int *inputs = harness::random_on_device<int>(elements, -8000000, 8000000);
    int *running = harness::unwritten_on_device<int>(elements);
    blockScan<<<harness::blocks_for(elements, 256), 256>>>(inputs, running, elements);
    cudaDeviceSynchronize();
    return 0;
}
