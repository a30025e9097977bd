// Arguments: blocks

#include "harness.h"

int main(int, char **argv)
{
    int blocks = atoi(argv[1]);
    int *totals = harness::unwritten_on_device<int>(blocks * 32);
    int *elements = harness::secret_on_device<int>(blocks * 32 * 32, -60000000, 60000000);
    rowSums<<<blocks, 32>>>(elements, totals);
    cudaDeviceSynchronize();
    return 0;
}
