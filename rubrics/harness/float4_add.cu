// Arguments: seed, n

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]);
    float *first = harness::secret_on_device<float>(elements, -1000, 1000);
    float *second = harness::secret_on_device<float>(elements, -1000, 1000);
    float *sums = harness::unwritten_on_device<float>(elements);
    addFloat4<<<harness::blocks_for(elements, 4 * 96), 96>>>(first, second, sums, elements);
    cudaDeviceSynchronize();
    return 0;
}
