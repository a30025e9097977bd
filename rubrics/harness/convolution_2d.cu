// Arguments: seed, width, height
#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int wide = atoi(argv[2]), high = atoi(argv[3]), *factors = harness::random_on_host<int>(25, 1, 99);
    cudaMemcpyToSymbol(weights, factors, 25 * sizeof(int));
    int *image = harness::secret_on_device<int>(wide * high, -800000, 800000), *filtered = harness::unwritten_on_device<int>(wide * high);
    dim3 tiles(harness::blocks_for(wide, 16), harness::blocks_for(high, 16));
    convolve<<<tiles, dim3(16, 16)>>>(image, filtered, wide, high);
    cudaDeviceSynchronize();
    return 0;
}
