// Arguments: n, and optionally the greatest length
#include "harness.h"

int main(int argc, char **argv)
{
    int elements = atoi(argv[1]), *sizes = harness::secret_on_device<int>(elements, 0, argc > 2 ? atoi(argv[2]) : 999);
    int *places = harness::unwritten_on_device<int>(elements);
    startsOfRuns<<<harness::blocks_for(elements, 512), 128>>>(sizes, places, elements);
    cudaDeviceSynchronize();
    return 0;
}
