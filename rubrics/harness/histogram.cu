// Arguments: seed, n, blocks, threads in a block, the lowest byte

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]);
    unsigned char *bytes = harness::random_on_device<unsigned char>(elements, atoi(argv[5]), 255);
    histogram<<<atoi(argv[3]), atoi(argv[4])>>>(bytes, elements, harness::filled_on_device<unsigned>(256, 0));
    cudaDeviceSynchronize();
    return 0;
}
