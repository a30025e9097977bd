// Arguments: n
#include "harness.h"

int main(int, char **argv)
{
    int elements = atoi(argv[1]), *numbers = harness::secret_on_device<int>(elements, -2000000000, 2000000000);
    sortOnGpu(numbers, elements);
    warpgrade_result("keys", numbers, elements);
    return 0;
}
