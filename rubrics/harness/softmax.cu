// Arguments: rows, columns, the lowest and the highest score, and optionally the very last
#include "harness.h"

int main(int argc, char **argv)
{
    int high = atoi(argv[1]), wide = atoi(argv[2]);
    float *results = harness::unwritten_on_device<float>(high * wide);
    float *scores = harness::secret_on_device<float>(high * wide, atoi(argv[3]), atoi(argv[4]));
    if (argc > 5)
        harness::plant(scores + high * wide - 1, 1, atof(argv[5]));
    softmaxRows(scores, results, high, wide);
    warpgrade_result("shares", results, high * wide);
    return 0;
}
