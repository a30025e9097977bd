// Arguments: seed, n, and which coefficients change, each before one more launch. Odd ones become 0

#include "harness.h"

int main(int argc, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]);
    float *points = harness::random_on_device<float>(elements, -3, 3);
    float *results = harness::unwritten_on_device<float>(elements);
    float *factors = harness::random_on_host<float>(5, 1, 9);
    factors[1] = -factors[1];
    for (int i = 2; i < argc; i++) {
        if (i > 2)
            factors[atoi(argv[i])] = atoi(argv[i]) % 2 ? 0 : factors[atoi(argv[i])] - 10;
        setCoefficients(factors);
        polynomial<<<harness::blocks_for(elements, 96), 96>>>(points, results, elements);
        cudaDeviceSynchronize();
    }
    return 0;
}
