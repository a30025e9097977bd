// Arguments: n, rounds, and optionally the rounds of a second call
#include "harness.h"

#include <string.h>

int main(int argc, char **argv)
{
    int elements = atoi(argv[1]), *other = harness::unwritten_on_device<int>(elements);
    int *warmth;
    cudaMallocManaged(&warmth, elements * sizeof(int));
    warpgrade_input(warmth, elements, 0, 999999);
    cudaDeviceSynchronize(); // a non-blocking stream would not wait for that filling
    diffuse(warmth, other, elements, atoi(argv[2]));
    if (argc > 3)
        diffuse(warmth, other, elements, atoi(argv[3]));
    // Copied first, since warpgrade_result would wait for a graph that the student did not.
    int *returned = (int *)memcpy(malloc(elements * sizeof(int)), warmth, elements * sizeof(int));
    warpgrade_result("heat", returned, elements);
    return 0;
}
