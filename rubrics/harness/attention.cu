// Arguments: n, the lowest and the highest element of a query, and the same of a key
#include "harness.h"

int main(int, char **argv)
{
    int count = atoi(argv[1]);
    float *asked = harness::secret_on_device<float>(6 * 32, atof(argv[2]), atof(argv[3]));
    float *offered = harness::secret_on_device<float>(count * 32, atof(argv[4]), atof(argv[5]));
    float *carried = harness::secret_on_device<float>(count * 32, -9, 9);
    attend<<<6, 32>>>(asked, offered, carried, harness::unwritten_on_device<float>(6 * 32), count);
    cudaDeviceSynchronize();
    return 0;
}
