// Arguments: m, k, n
#include "harness.h"

int main(int, char **argv)
{
    int high = atoi(argv[1]), inner = atoi(argv[2]), wide = atoi(argv[3]);
    float *first = harness::secret_on_device<float>(high * inner, -9, 9);
    float *second = harness::secret_on_device<float>(inner * wide, -9, 9);
    float *product = harness::unwritten_on_device<float>(high * wide);
    matmul<<<dim3(wide / 64, high / 64), dim3(16, 16)>>>(first, second, product, high, inner, wide);
    cudaDeviceSynchronize();
    return 0;
}
