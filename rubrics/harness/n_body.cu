// Arguments: n
#include "harness.h"

int main(int, char **argv)
{
    int count = atoi(argv[1]);
    float *results = harness::unwritten_on_device<float>(3 * count);
    float *galaxy = harness::secret_on_device<float>(4 * count, 1, 5);
    // The first body has no mass, and the next three are at one place or very nearly.
    if (count == 131) {
        harness::plant(galaxy + 3, 1, 0);
        harness::plant(galaxy + 4, 12, 2);
        harness::plant(galaxy + 12, 1, 2.0005);
    }
    accelerate((const float4 *)galaxy, (float3 *)results, count);
    warpgrade_result("accelerations", results, 3 * count);
    return 0;
}
