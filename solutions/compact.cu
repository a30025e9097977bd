// Keep only some elements

#include <stdio.h>

__global__ void mark(const int *in, int *marks, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        marks[i] = in[i] > 0;
}

__global__ void scatter(const int *in, const int *totals, int *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && in[i] > 0)
        out[totals[i] - 1] = in[i];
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
