// Arguments: columns, the lowest and the highest input
#include "harness.h"

int main(int, char **argv)
{
    int wide = atoi(argv[1]);
    float *results = harness::unwritten_on_device<float>(12 * wide);
    layerNorm<<<12, 32>>>(harness::secret_on_device<float>(12 * wide, atoi(argv[2]), atoi(argv[3])), results, wide);
    cudaDeviceSynchronize();
    return 0;
}
