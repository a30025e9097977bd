// Arguments: m, k, n
#include "harness.h"

int main(int, char **argv)
{
    int high = atoi(argv[1]), inner = atoi(argv[2]), wide = atoi(argv[3]);
    cublasHandle_t library;
    cublasCreate(&library);
    float *first = harness::secret_on_device<float>(high * inner, -9, 9), *second = harness::secret_on_device<float>(inner * wide, -9, 9);
    float *product = harness::unwritten_on_device<float>(high * wide);
    reference(library, first, second, product, high, inner, wide);
    warpgrade_result("c", product, high * wide);
    return 0;
}
