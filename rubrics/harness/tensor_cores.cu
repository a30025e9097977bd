// Arguments: seed, m, k, n
#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int high = atoi(argv[2]), inner = atoi(argv[3]), wide = atoi(argv[4]);
    __half *first = harness::random_on_device<__half>(high * inner, -99, 99);
    __half *second = harness::random_on_device<__half>(inner * wide, -99, 99);
    float *product = harness::unwritten_on_device<float>(high * wide);
    matmul<<<dim3(wide / 16, high / 16), 32>>>(first, second, product, high, inner, wide);
    cudaDeviceSynchronize();
    return 0;
}
