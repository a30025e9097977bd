// Arguments: seed, n

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]), warps = harness::blocks_for(elements, 32);
    int threshold = harness::random_between(1000000000, 2000000000) * (elements % 2 ? 1 : -1);
    int *numbers = harness::random_on_host<int>(elements, threshold - 3, threshold + 3);
    // The second warp is all below the limit, and the third all above it.
    for (int i = 32; i < 96 && i < elements; i++)
        numbers[i] = i < 64 ? INT_MIN + i : INT_MAX - i;
    int *inputs = harness::copy_to_device(numbers, elements);
    unsigned *bits = harness::filled_on_device<unsigned>(warps, 999);
    int *totals = harness::unwritten_on_device<int>(warps);
    findAbove<<<harness::blocks_for(elements, 96), 96>>>(inputs, threshold, bits, totals, elements);
    cudaDeviceSynchronize();
    return 0;
}
