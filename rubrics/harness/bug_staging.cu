// Arguments: seed, chunks
#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = 256 * atoi(argv[2]);
    float *squares = harness::unwritten_on_device<float>(elements);
    cudaDeviceSynchronize(); // non-blocking streams would not wait for that filling
    uploadSquares(harness::random_on_host<float>(elements, -99, 99), squares, elements);
    warpgrade_result("device", squares, elements);
    cudaFree(squares);
    return 0;
}
