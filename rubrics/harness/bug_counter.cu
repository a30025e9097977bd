// Arguments: seed, n

#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]);
    int *inputs = harness::random_on_device<int>(elements, -1000000000, 999999999);
    // The largest element is odd in an array of odd length, and even otherwise.
    int peak = 2 * harness::random_between(500000000, 999999999) + elements % 2;
    cudaMemcpy(inputs + harness::random_between(0, elements - 1), &peak, sizeof peak, cudaMemcpyHostToDevice);
    int *tally = harness::filled_on_device<int>(1, 0), *highest = harness::filled_on_device<int>(1, 0);
    summarize<<<harness::blocks_for(elements, 96), 96>>>(inputs, elements, tally, highest);
    cudaDeviceSynchronize();
    return 0;
}
