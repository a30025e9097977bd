// Arguments: n
#include "harness.h"

int main(int, char **argv)
{
    int elements = atoi(argv[1]), *sizes = harness::secret_on_device<int>(elements, 1, 999);
    int *places = harness::unwritten_on_device<int>(elements);
    startsOfRuns<<<harness::blocks_for(elements, 512), 128>>>(sizes, places, elements);
    cudaDeviceSynchronize();
    return 0;
}
