// Arguments: seed, n

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]), warps = harness::blocks_for(elements, 32);
    int threshold = harness::random_between(1000000000, 2000000000) * (elements % 2 ? 1 : -1);
    int *inputs = harness::random_on_device<int>(elements, threshold - 3, threshold + 3);
    unsigned *bits = harness::filled_on_device<unsigned>(warps, 999);
    int *totals = harness::unwritten_on_device<int>(warps);
    findAbove<<<harness::blocks_for(elements, 96), 96>>>(inputs, threshold, bits, totals, elements);
    cudaDeviceSynchronize();
    return 0;
}
