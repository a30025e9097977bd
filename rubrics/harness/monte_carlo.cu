// Arguments: n, and optionally a word that asks for an earlier call with another seed
#include "harness.h"

int main(int argc, char **argv)
{
    int *count = harness::unwritten_on_device<int>(1);
    if (argc > 2)
        countHits(harness::secret_on_device<unsigned>(1, 0, 2000000000), 999, count);
    countHits(harness::secret_on_device<unsigned>(1, 0, 2000000000), atoi(argv[1]), count);
    warpgrade_result("hits", count, 1);
    return 0;
}
