// Arguments: seed, n

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]), blocks = harness::blocks_for(elements, 256);
    int *numbers = harness::random_on_host<int>(elements, -8000000, 8000000);
    harness::cancel_in_pairs(numbers, elements, 512, 768);
    int *inputs = harness::copy_to_device(numbers, elements);
    blockSum<<<blocks, 256>>>(inputs, harness::unwritten_on_device<int>(blocks), elements);
    cudaDeviceSynchronize();
    return 0;
}
