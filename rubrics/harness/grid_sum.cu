// Arguments: n
#include "harness.h"

int main(int, char **argv)
{
    int elements = atoi(argv[1]);
    float *total = harness::unwritten_on_device<float>(1);
    float *numbers = harness::secret_on_device<float>(elements, 1, 3);
    if (elements == 3001)
        harness::plant(numbers + 1024, 1024, -2.5);
    // Among millions, the allowance for rounding would hide the loss of an ordinary last element.
    if (elements > 1 << 20)
        harness::plant(numbers + elements - 1, 1, 9000);
    sumOnGpu(numbers, elements, total);
    warpgrade_result("total", total, 1);
    return 0;
}
