// Arguments: seed, n, and which coefficients change, each before one more launch

#include "harness.h"

#include <sys/mman.h>

int main(int argc, char **argv)
{
    harness::seed(argv[1]);
    int elements = atoi(argv[2]);
    float *points = harness::random_on_device<float>(elements, -3, 3);
    float *results = harness::unwritten_on_device<float>(elements);
    // The coefficients end where readable memory does, so that a copy of more than five is noticed.
    const int span = 1 << 16;
    char *pages = (char *)mmap(NULL, 2 * span, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + span, span, PROT_NONE);
    float *factors = (float *)(pages + span) - 5;
    for (int i = 0; i < 5; i++)
        factors[i] = harness::random_element<float>(1, 9);
    factors[1] = -factors[1];
    for (int i = 2; i < argc; i++) {
        if (i > 2)
            factors[atoi(argv[i])] -= 10;
        setCoefficients(factors);
        polynomial<<<harness::blocks_for(elements, 96), 96>>>(points, results, elements);
        cudaDeviceSynchronize();
    }
    return 0;
}
