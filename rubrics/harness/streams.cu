// Arguments: seed, n

#include "harness.h"

#include <string.h>

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]);
    float *pinned;
    cudaMallocHost(&pinned, elements * sizeof(float));
    for (int i = 0; i < elements; i++)
        pinned[i] = harness::random_element<float>(-999, 999);
    float *on_device = harness::unwritten_on_device<float>(elements);
    cudaDeviceSynchronize(); // non-blocking streams would not wait for that filling
    doubleInChunks(pinned, on_device, elements);
    // Copied first, since warpgrade_result would wait for a stream that the student forgot.
    float *returned = (float *)memcpy(malloc(elements * sizeof(float)), pinned, elements * sizeof(float));
    warpgrade_result("host", returned, elements);
    return 0;
}
