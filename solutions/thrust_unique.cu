// Let Thrust write the kernels

#include <stdio.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

int distinctValues(int *values, int n)
{
    thrust::sort(thrust::device, values, values + n);
    return thrust::unique(thrust::device, values, values + n) - values;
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
