// Arguments: m, k, n

#include "harness.h"

int main(int, char **argv)
{
    int high = atoi(argv[1]), inner = atoi(argv[2]), wide = atoi(argv[3]);
    float *product = harness::unwritten_on_device<float>(high * wide);
    float *first = harness::secret_on_device<float>(high * inner, -9, 9);
    float *second = harness::secret_on_device<float>(inner * wide, -9, 9);
    dim3 tiles(harness::blocks_for(wide, 16), harness::blocks_for(high, 16));
    matmul<<<tiles, dim3(16, 16)>>>(first, second, product, high, inner, wide);
    cudaDeviceSynchronize();
    return 0;
}
