// Arguments: rows, columns

#include "harness.h"

int main(int, char **argv)
{
    int high = atoi(argv[1]), wide = atoi(argv[2]);
    float *turned = harness::unwritten_on_device<float>(high * wide);
    float *matrix = harness::secret_on_device<float>(high * wide, -900, 900);
    dim3 tiles(harness::blocks_for(wide, 32), harness::blocks_for(high, 32));
    transpose<<<tiles, dim3(32, 32)>>>(matrix, turned, high, wide);
    cudaDeviceSynchronize();
    return 0;
}
