// Arguments: seed, n, blocks, threads in a block

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]);
    float *scaled = harness::random_on_device<float>(elements, -100, 100);
    float *updated = harness::random_on_device<float>(elements, -100, 100);
    saxpy<<<atoi(argv[3]), atoi(argv[4])>>>(harness::random_between(2, 9) + 0.25f, scaled, updated, elements);
    cudaDeviceSynchronize();
    return 0;
}
