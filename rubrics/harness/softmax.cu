// Arguments: rows, columns, the lowest and the highest score
#include "harness.h"

int main(int, char **argv)
{
    int high = atoi(argv[1]), wide = atoi(argv[2]);
    float *results = harness::unwritten_on_device<float>(high * wide);
    softmaxRows(harness::secret_on_device<float>(high * wide, atoi(argv[3]), atoi(argv[4])), results, high, wide);
    warpgrade_result("shares", results, high * wide);
    return 0;
}
