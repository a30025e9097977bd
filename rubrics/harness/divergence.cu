// Arguments: blocks, rounds

#include "harness.h"

int main(int, char **argv)
{
    int blocks = atoi(argv[1]);
    scramble<<<blocks, 256>>>(harness::secret_on_device<unsigned>(256 * blocks, 0, UINT_MAX), atoi(argv[2]));
    cudaDeviceSynchronize();
    return 0;
}
