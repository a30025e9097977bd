// Make it faster: a sparse matrix times a vector

#include <stdio.h>

__global__ void rowProducts(const int *starts, const int *columns, const float *values, const float *x,
                            float *y, int rows)
{
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows)
        return;
    float sum = 0;
    for (int k = starts[row] + lane; k < starts[row + 1]; k += 32)
        sum += values[k] * x[columns[k]];
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down_sync(0xffffffff, sum, distance);
    if (lane == 0)
        y[row] = sum;
}

void multiplySparse(const int *starts, const int *columns, const float *values, const float *x, float *y,
                    int rows)
{
    // harmless (one block more): the kernel's guard idles the extra threads
    rowProducts<<<(rows + 1) / 2, 64>>>(starts, columns, values, x, y, rows);
}

int main()
{
    const int rows = 256, perRow = 2000, width = 4096;
    int *starts, *columns;
    float *values, *x, *y;
    cudaMallocManaged(&starts, (rows + 1) * sizeof(int));
    cudaMallocManaged(&columns, rows * perRow * sizeof(int));
    cudaMallocManaged(&values, rows * perRow * sizeof(float));
    cudaMallocManaged(&x, width * sizeof(float));
    cudaMallocManaged(&y, rows * sizeof(float));
    for (int row = 0; row <= rows; row++)
        starts[row] = row * perRow;
    for (int k = 0; k < rows * perRow; k++)
        columns[k] = k % perRow * 2, values[k] = k / perRow;
    for (int column = 0; column < width; column++)
        x[column] = 0.5f;
    multiplySparse(starts, columns, values, x, y, rows);
    cudaDeviceSynchronize();
    printf("%g and %g should be 1000 and 255000\n", y[1], y[255]);
    cudaFree(starts);
    cudaFree(columns);
    cudaFree(values);
    cudaFree(x);
    cudaFree(y);
    return 0;
}
