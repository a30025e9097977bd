// Arguments: n, the lowest and the highest input
#include "harness.h"

int main(int, char **argv)
{
    int elements = atoi(argv[1]), *numbers = harness::secret_on_device<int>(elements, atoi(argv[2]), atoi(argv[3]));
    int count = distinctValues(numbers, elements);
    warpgrade_printf("distinctValues returned %d\n", count);
    warpgrade_result("values", numbers, count < 1 || count > elements ? elements : count);
    return 0;
}
