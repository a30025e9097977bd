// Arguments: seed, n

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]);
    long long total = sumOfSquares(harness::random_on_host<int>(elements, -46340, 46340), elements);
    warpgrade_printf("sumOfSquares returned %lld\n", total);
    return 0;
}
