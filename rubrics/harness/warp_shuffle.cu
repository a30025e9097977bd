// Arguments: seed, n

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]);
    int *numbers = harness::random_on_host<int>(elements, -60000000, 60000000);
    harness::cancel_in_pairs(numbers, elements, 64, 96);
    int *inputs = harness::copy_to_device(numbers, elements);
    int *totals = harness::unwritten_on_device<int>(harness::blocks_for(elements, 32));
    warpSum<<<harness::blocks_for(elements, 96), 96>>>(inputs, totals, elements);
    cudaDeviceSynchronize();
    return 0;
}
