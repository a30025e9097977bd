// Arguments: n, the lowest and the highest input, and optionally the threads in a block
#include "harness.h"

int main(int argc, char **argv)
{
    int elements = atoi(argv[1]), *numbers = harness::secret_on_device<int>(elements, atoi(argv[2]), atoi(argv[3]));
    int width = argc > 4 ? atoi(argv[4]) : 96;
    subtractLeast<<<harness::blocks_for(elements, width), width>>>(numbers, elements);
    cudaDeviceSynchronize();
    return 0;
}
