// Arguments: seed, bits
#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    unsigned *numbers = harness::random_on_host<unsigned>(768, 0, 65535);
    for (int i = 0; i < 768; i++)
        numbers[i] |= (unsigned)harness::random_between(0, 65535) << 16;
    // In the second block, no key has one bit and every key has another.
    for (int i = 256; i < 512; i++)
        numbers[i] = (numbers[i] & ~4u) | 16u;
    // The third block's whole keys are in order already, unlike their low bits.
    for (int i = 512; i < 768; i++)
        numbers[i] = numbers[i] >> 8 | (unsigned)(i - 512) << 24;
    radixSort<<<3, 256>>>(harness::copy_to_device(numbers, 768), atoi(argv[2]));
    cudaDeviceSynchronize();
    return 0;
}
