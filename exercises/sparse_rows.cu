// Make it faster: a sparse matrix times a vector
//
// A matrix that is mostly zeros is stored as its other entries, row after row, each with its column.
// Row r has the entries from starts[r] up to starts[r + 1]. This is called CSR. The plain kernel gives
// each row a thread. When rows are long and few, that leaves most of the GPU idle, and the lanes of a
// warp read addresses that lie a whole row apart. A warp for each row mends both.
//
// multiplySparse sets y = A * x. Make it faster. All pointers are on the device, rows may be empty, and
// the caller waits. You may replace the kernel, and launch what you like.
//
// Keep multiplySparse's name and parameters. The grader calls it from a main of its own, allows for
// rounding, and looks for races and memory errors. The data must stay in device memory. Full marks need
// an estimated time within 3 times the solution's, for 256 rows of about 2000 entries. To see the
// estimate:
//
//     warpgrade run --metrics sparse_rows.cu

#include <stdio.h>

__global__ void rowProducts(const int *starts, const int *columns, const float *values, const float *x,
                            float *y, int rows)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++)
        sum += values[k] * x[columns[k]];
    y[row] = sum;
}

void multiplySparse(const int *starts, const int *columns, const float *values, const float *x, float *y,
                    int rows)
{
    rowProducts<<<(rows + 255) / 256, 256>>>(starts, columns, values, x, y, rows);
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
