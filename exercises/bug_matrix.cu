// Find the bug in a matrix kernel
//
// A matrix is stored row after row, and a kernel has to turn a row and a column into one index. A
// test on a square matrix cannot tell rows from columns, so it hides a whole family of mistakes.
// Always try a shape whose sides differ, and that does not divide into whole blocks.
//
// addToRows should add offsets[column] to every element of a matrix of rows x columns. It passed
// its author's test, on 4 x 4, but fails on main's 3 x 5. It has two mistakes. Mend both.
//
// Keep the kernel's name and parameters, and a thread for each element. The grader launches it from a
// main of its own, with x along the columns and y along the rows, on wide and tall matrices, and
// looks for memory errors.

#include <stdio.h>

__global__ void addToRows(int *matrix, const int *offsets, int rows, int columns)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < columns && column < rows)
        matrix[row * rows + column] += offsets[column];
}

int main()
{
    const int rows = 3, columns = 5;
    int *matrix, *offsets;
    cudaMallocManaged(&matrix, rows * columns * sizeof(int));
    cudaMallocManaged(&offsets, columns * sizeof(int));
    for (int i = 0; i < rows * columns; i++) {
        matrix[i] = 10 * (i / columns + 1);
        offsets[i % columns] = i % columns + 1;
    }
    addToRows<<<1, dim3(8, 8)>>>(matrix, offsets, rows, columns);
    cudaDeviceSynchronize();
    for (int i = 0; i < rows * columns; i++)
        printf("%d%c", matrix[i], i % columns == columns - 1 ? '\n' : ' ');
    cudaFree(matrix);
    cudaFree(offsets);
    return 0;
}
