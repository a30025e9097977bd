// Arguments: n
#include "harness.h"

int main(int, char **argv)
{
    int elements = atoi(argv[1]);
    int *inputs = harness::secret_on_device<int>(elements, -999, 999), *running = harness::unwritten_on_device<int>(elements);
    scanOnGpu(inputs, running, elements);
    warpgrade_result("out", running, elements);
    cudaFree(inputs);
    cudaFree(running);
    return 0;
}
