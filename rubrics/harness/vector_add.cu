// Arguments: seed, n, and "kernel" to launch the kernel or "host" to call addOnGpu

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]);
    if (argv[3][0] == 'k') {
        float *first = harness::secret_on_device<float>(elements, -1000, 1000);
        float *second = harness::secret_on_device<float>(elements, -1000, 1000);
        float *sums = harness::unwritten_on_device<float>(elements);
        vectorAdd<<<harness::blocks_for(elements, 96), 96>>>(first, second, sums, elements);
        cudaDeviceSynchronize();
        return 0;
    }
    float *first = harness::random_on_host<float>(elements, -1000, 1000);
    float *second = harness::random_on_host<float>(elements, -1000, 1000);
    float *sums = harness::random_on_host<float>(elements, -999, -999);
    addOnGpu(first, second, sums, elements);
    warpgrade_result("c", sums, elements);
    return 0;
}
