// Arguments: n, layers
#include "harness.h"

int main(int, char **argv)
{
    int elements = atoi(argv[1]), steps = atoi(argv[2]);
    float *factors = harness::secret_on_device<float>(steps, 0.8, 1.3), *offsets = harness::secret_on_device<float>(steps, -1, 1);
    if (steps == 2) {
        harness::plant(factors + 1, 1, 1);
        harness::plant(offsets + 1, 1, 0);
    }
    float *numbers = harness::secret_on_device<float>(elements, -9, 30);
    if (steps == 41) {
        harness::plant(numbers, 1, 0);
        harness::plant(offsets, 1, 0);
    }
    applyLayers(numbers, elements, factors, offsets, steps);
    warpgrade_result("x", numbers, elements);
    return 0;
}
