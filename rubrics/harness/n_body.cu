// Arguments: n
#include "harness.h"

int main(int, char **argv)
{
    int count = atoi(argv[1]);
    float *results = harness::unwritten_on_device<float>(3 * count);
    accelerate((const float4 *)harness::secret_on_device<float>(4 * count, 1, 5), (float3 *)results, count);
    warpgrade_result("accelerations", results, 3 * count);
    return 0;
}
