// Arguments: n
#include "harness.h"

int main(int, char **argv)
{
    int elements = atoi(argv[1]);
    float *total = harness::unwritten_on_device<float>(1);
    sumOnGpu(harness::secret_on_device<float>(elements, 1, 3), elements, total);
    warpgrade_result("total", total, 1);
    return 0;
}
