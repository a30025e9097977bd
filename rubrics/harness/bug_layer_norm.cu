// Arguments: columns, the lowest and the highest input
#include "harness.h"

int main(int, char **argv)
{
    int wide = atoi(argv[1]);
    float *results = harness::unwritten_on_device<float>(12 * wide);
    layerNorm<<<12, 32>>>(harness::secret_on_device<float>(12 * wide, atof(argv[2]), atof(argv[3])), results, wide);
    cudaDeviceSynchronize();
    return 0;
}
