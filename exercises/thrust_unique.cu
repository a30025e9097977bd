// Let Thrust write the kernels
//
// Thrust comes with CUDA, and has sorts, scans and reductions in the style of C++'s <algorithm>. Its
// first argument says where the work is done. With thrust::device, plain device pointers will do:
//
//     thrust::reverse(thrust::device, values, values + n);
//
// Without it, Thrust takes such a pointer for the host's, and crashes on it.
//
// Make distinctValues leave the different values among n ints at the front of the array, once each and
// in ascending order, and return how many there are. The array is on the device, and n is at least 1.
// thrust::sort and thrust::unique do it all, without bringing the numbers to the host.
//
// Keep the function's name and parameters, and write no kernel of your own. The grader calls it from a
// main of its own, on numbers that only the GPU has.

#include <stdio.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

int distinctValues(int *values, int n)
{
    // TODO
    return n;
}

int main()
{
    const int n = 6, numbers[n] = {7, -1, 7, 3, -1, 7};
    int *values, front[3];
    cudaMalloc(&values, sizeof numbers);
    cudaMemcpy(values, numbers, sizeof numbers, cudaMemcpyHostToDevice);
    int count = distinctValues(values, n);
    cudaMemcpy(front, values, sizeof front, cudaMemcpyDeviceToHost);
    printf("%d: %d %d %d should be 3: -1 3 7\n", count, front[0], front[1], front[2]);
    cudaFree(values);
    return 0;
}
