// Arguments: seed

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    float *first = harness::secret_on_device<float>(512, -100, 100);
    float *second = harness::secret_on_device<float>(512, -100, 100);
    multiply<<<1, 512>>>(first, second, harness::unwritten_on_device<float>(512));
    cudaDeviceSynchronize();
    return 0;
}
