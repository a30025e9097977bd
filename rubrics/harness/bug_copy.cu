// Arguments: seed, n

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]);
    double *numbers = harness::fenced_on_host<double>(elements);
    warpgrade_input(numbers, elements, -1000, 1000);
    negateOnGpu(numbers, elements);
    warpgrade_result("values", numbers, elements);
    return 0;
}
