// Arguments: seed, blocks, rounds

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int blocks = atoi(argv[2]);
    scramble<<<blocks, 256>>>(harness::random_on_device<unsigned>(256 * blocks, INT_MIN, INT_MAX), atoi(argv[3]));
    cudaDeviceSynchronize();
    return 0;
}
