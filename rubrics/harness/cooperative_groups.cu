// Arguments: n, the lowest and the highest input
#include "harness.h"

int main(int, char **argv)
{
    int elements = atoi(argv[1]), *numbers = harness::secret_on_device<int>(elements, atoi(argv[2]), atoi(argv[3]));
    subtractLeast<<<harness::blocks_for(elements, 96), 96>>>(numbers, elements);
    cudaDeviceSynchronize();
    return 0;
}
