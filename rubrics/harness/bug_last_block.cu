// Arguments: n
#include "harness.h"

int main(int, char **argv)
{
    int elements = atoi(argv[1]), blocks = harness::blocks_for(elements, 128);
    int *inputs = harness::secret_on_device<int>(elements, -9999, 9999);
    if (elements >= 256)
        harness::plant(inputs + 128, 128, 0);
    int *parts = harness::unwritten_on_device<int>(blocks), *sum = harness::unwritten_on_device<int>(1);
    sumInOneLaunch<<<blocks, 128>>>(inputs, elements, parts, harness::filled_on_device<unsigned>(1, 0), sum);
    cudaDeviceSynchronize();
    return 0;
}
