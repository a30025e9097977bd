// Arguments: n
#include "harness.h"

int main(int, char **argv)
{
    int *count = harness::unwritten_on_device<int>(1);
    countHits(harness::secret_on_device<unsigned>(1, 0, 2000000000), atoi(argv[1]), count);
    warpgrade_result("hits", count, 1);
    return 0;
}
