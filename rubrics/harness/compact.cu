// Arguments: seed, n, and "mark" to launch that kernel alone or "both"
#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]), blocks = harness::blocks_for(elements, 96);
    int *numbers = harness::random_on_host<int>(elements, -4, 9);
    numbers[elements / 2] = INT_MIN, numbers[0] = elements % 2, numbers[elements - 1] = INT_MAX;
    int *inputs = harness::copy_to_device(numbers, elements), *flags = harness::unwritten_on_device<int>(elements);
    mark<<<blocks, 96>>>(inputs, flags, elements);
    cudaMemcpy(numbers, flags, elements * sizeof(int), cudaMemcpyDeviceToHost);
    if (argv[3][0] == 'm')
        return 0;
    for (int i = 1; i < elements; i++)
        numbers[i] += numbers[i - 1];
    int *kept = harness::unwritten_on_device<int>(numbers[elements - 1]);
    scatter<<<blocks, 96>>>(inputs, harness::copy_to_device(numbers, elements), kept, elements);
    cudaDeviceSynchronize();
    return 0;
}
