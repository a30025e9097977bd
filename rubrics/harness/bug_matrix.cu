// Arguments: seed, rows, columns

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int high = atoi(argv[2]), wide = atoi(argv[3]);
    int *elements = harness::random_on_device<int>(high * wide, -1000000000, 1000000000);
    int *added = harness::random_on_device<int>(wide, -1000000000, 1000000000);
    dim3 tiles(harness::blocks_for(wide, 16), harness::blocks_for(high, 8));
    addToRows<<<tiles, dim3(16, 8)>>>(elements, added, high, wide);
    cudaDeviceSynchronize();
    return 0;
}
