// Keep only some elements
//
// To keep only the positive elements of an array, in their order, each thread must learn where its
// element goes. A scan tells it. Mark each element with 1 or 0, take the running totals of the marks,
// and a kept element's total counts the kept ones up to and including itself:
//
//     in       5  -2   0   7   3
//     marks    1   0   0   1   1
//     totals   1   1   1   2   3          out   5   7   3
//
// 1. Make mark set marks[i] to 1 if in[i] is positive and to 0 if not, for each i below n.
// 2. Make scatter store each positive element in out, which has room for no others.
//
// Each kernel has a thread for each element, and needs no loop. Keep their names and parameters. The
// grader launches them from a main of its own, does the scan between them, and looks for races and
// memory errors.

#include <stdio.h>

__global__ void mark(const int *in, int *marks, int n)
{
    // TODO
}

__global__ void scatter(const int *in, const int *totals, int *out, int n)
{
    // TODO
}

int main()
{
    const int n = 5, numbers[n] = {5, -2, 0, 7, 3};
    int *in, *totals, *out;
    cudaMallocManaged(&in, n * sizeof(int));
    cudaMallocManaged(&totals, n * sizeof(int));
    cudaMallocManaged(&out, 3 * sizeof(int));
    for (int i = 0; i < n; i++)
        in[i] = numbers[i], totals[i] = out[i % 3] = 0;
    mark<<<1, 32>>>(in, totals, n);
    cudaDeviceSynchronize();
    for (int i = 1; i < n; i++) // a real program would scan on the GPU, as in grid_scan
        totals[i] += totals[i - 1];
    scatter<<<1, 32>>>(in, totals, out, n);
    cudaDeviceSynchronize();
    printf("%d %d %d should be 5 7 3\n", out[0], out[1], out[2]);
    cudaFree(in);
    cudaFree(totals);
    cudaFree(out);
    return 0;
}
