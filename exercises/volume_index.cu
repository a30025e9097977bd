// Three dimensions
//
// A volume of nx x ny x nz cells is stored as nz slices, each of ny rows, each of nx cells. So x
// moves one cell, y moves a row, and z moves a slice. A grid and its blocks can have three dimensions
// as well, and each needs its own index, its own rounding up and its own bounds check.
//
// 1. Make label set the cell at (x, y, z) to x + 100 * y + 10000 * z, with a thread for each cell
//    and blocks of any shape.
// 2. Make labelVolume launch it once, with blocks of 8 x 4 x 2 threads and just enough of them. Its
//    pointer is already on the device, and its caller waits for the kernel.
//
// Keep the names and parameters. The grader calls both from a main of its own, with several sizes,
// and looks for memory errors.

#include <stdio.h>

__global__ void label(int *volume, int nx, int ny, int nz)
{
    // TODO: label this thread's cell, if it has one.
}

void labelVolume(int *volume, int nx, int ny, int nz)
{
    // TODO: launch label.
}

int main()
{
    const int nx = 10, ny = 6, nz = 3;
    int *volume;
    cudaMallocManaged(&volume, nx * ny * nz * sizeof(int));
    labelVolume(volume, nx, ny, nz);
    cudaDeviceSynchronize();
    printf("the last cell is %d, and should be 20509\n", volume[nx * ny * nz - 1]);
    cudaFree(volume);
    return 0;
}
