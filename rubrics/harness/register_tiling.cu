// Arguments: seed, m, k, n
#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int high = atoi(argv[2]), inner = atoi(argv[3]), wide = atoi(argv[4]);
    float *first = harness::random_on_device<float>(high * inner, -9, 9);
    float *second = harness::random_on_device<float>(inner * wide, -9, 9);
    float *product = harness::unwritten_on_device<float>(high * wide);
    matmul<<<dim3(wide / 64, high / 64), dim3(16, 16)>>>(first, second, product, high, inner, wide);
    cudaDeviceSynchronize();
    return 0;
}
