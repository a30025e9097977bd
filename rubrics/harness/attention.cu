// Arguments: n, the lowest and the highest element of a query, the same of a key, and optionally
// each element of the first key
#include "harness.h"

int main(int argc, char **argv)
{
    int count = atoi(argv[1]);
    float *asked = harness::secret_on_device<float>(6 * 32, atof(argv[2]), atof(argv[3]));
    float *offered = harness::secret_on_device<float>(count * 32, atof(argv[4]), atof(argv[5]));
    if (argc > 6)
        harness::plant(offered, 32, atof(argv[6]));
    float *carried = harness::secret_on_device<float>(count * 32, -9, 9);
    attend<<<6, 32>>>(asked, offered, carried, harness::unwritten_on_device<float>(6 * 32), count);
    cudaDeviceSynchronize();
    return 0;
}
