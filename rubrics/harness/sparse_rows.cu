// Arguments: seed, rows, and the fewest and the most entries in a row
#include "harness.h"

int main(int, char **argv)
{
    harness::seed(argv[1]);
    int high = atoi(argv[2]), *firsts = harness::random_on_host<int>(high + 1, atoi(argv[3]), atoi(argv[4]));
    firsts[0] = 0;
    for (int row = 1; row <= high; row++)
        firsts[row] += firsts[row - 1];
    int entries = firsts[high], *places = harness::random_on_host<int>(entries, 1, 3);
    for (int row = 0; row < high; row++)
        for (int k = firsts[row]; k < firsts[row + 1]; k++)
            places[k] += k == firsts[row] ? 62000 : places[k - 1];
    // Nothing says that a row's columns are in order.
    for (int row = 0; row < high; row++) {
        int *own = places + firsts[row];
        if (firsts[row + 1] - firsts[row] == 4) {
            int second = own[1];
            own[1] = own[2];
            own[2] = second;
        }
    }
    int *rowStarts = harness::copy_to_device(firsts, high + 1), *rowColumns = harness::copy_to_device(places, entries);
    float *product = harness::unwritten_on_device<float>(high);
    float *vector = harness::secret_on_device<float>(70000, 1, 2), *matrix = harness::secret_on_device<float>(entries, -3, 1);
    multiplySparse(rowStarts, rowColumns, matrix, vector, product, high);
    warpgrade_result("y", product, high);
    return 0;
}
