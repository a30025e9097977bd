// Groups smaller than a warp

#include <cooperative_groups.h>
#include <stdio.h>

namespace cg = cooperative_groups;

__global__ void subtractLeast(int *values, int n)
{
    auto team = cg::tiled_partition<8>(cg::this_thread_block());
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    int value = values[i], least = value;
    for (int distance = 4; distance > 0; distance /= 2)
        least = min(least, team.shfl_xor(least, distance));
    values[i] = value - least;
}

int main()
{
    const int n = 16;
    int *values;
    cudaMallocManaged(&values, n * sizeof(int));
    for (int i = 0; i < n; i++)
        values[i] = 100 - i;
    subtractLeast<<<1, 32>>>(values, n);
    cudaDeviceSynchronize();
    printf("%d, %d and %d should be 7, 0 and 7\n", values[0], values[7], values[8]);
    cudaFree(values);
    return 0;
}
