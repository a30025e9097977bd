// Arguments: seed, n, the lowest and the highest input

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]), blocks = harness::blocks_for(elements, 256);
    int lowest = atoi(argv[3]), highest = atoi(argv[4]);
    int *numbers = harness::random_on_host<int>(elements, lowest, lowest + (0ll + highest - lowest) / 2);
    // The last block has only low numbers, so that it cannot borrow one from another block.
    for (int i = 0; i < 256 * (blocks - 1); i++)
        numbers[i] = harness::random_between(highest - (0ll + highest - lowest) / 3, highest);
    // The first block has both extremes, whose difference may not fit an int.
    if (blocks > 1)
        numbers[harness::random_between(0, 255)] = lowest;
    int *inputs = harness::copy_to_device(numbers, elements);
    blockMax<<<blocks, 256>>>(inputs, harness::unwritten_on_device<int>(blocks), elements);
    cudaDeviceSynchronize();
    return 0;
}
