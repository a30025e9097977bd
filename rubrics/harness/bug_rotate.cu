// Arguments: seed, steps

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    rotateLeft<<<1, 128>>>(harness::random_on_device<int>(128, INT_MIN, INT_MAX), atoi(argv[2]));
    cudaDeviceSynchronize();
    return 0;
}
