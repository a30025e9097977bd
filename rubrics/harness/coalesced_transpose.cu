// Arguments: seed, rows, columns

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int high = atoi(argv[2]), wide = atoi(argv[3]);
    float *matrix = harness::secret_on_device<float>(high * wide, -900, 900);
    float *turned = harness::unwritten_on_device<float>(high * wide);
    dim3 tiles(harness::blocks_for(wide, 32), harness::blocks_for(high, 32));
    transpose<<<tiles, dim3(32, 32)>>>(matrix, turned, high, wide);
    cudaDeviceSynchronize();
    return 0;
}
