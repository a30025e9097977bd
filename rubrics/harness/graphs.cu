// Arguments: n, rounds
#include "harness.h"

int main(int, char **argv)
{
    int elements = atoi(argv[1]), *other = harness::unwritten_on_device<int>(elements);
    int *warmth = harness::secret_on_device<int>(elements, 0, 999999);
    cudaDeviceSynchronize(); // a non-blocking stream would not wait for that filling
    diffuse(warmth, other, elements, atoi(argv[2]));
    warpgrade_result("heat", warmth, elements);
    return 0;
}
