// Arguments: seed, n

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]);
    int *inputs = harness::random_on_device<int>(elements, -300000000, 300000000);
    int *sums = harness::unwritten_on_device<int>(elements);
    windowSum<<<harness::blocks_for(elements, 128), 128>>>(inputs, sums, elements);
    cudaDeviceSynchronize();
    return 0;
}
