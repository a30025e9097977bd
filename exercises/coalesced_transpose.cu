// Coalesce a transpose
//
// Global memory is fetched in sectors of 32 bytes. When a warp's lanes touch 32 floats in a row, that
// is 4 sectors: the access is coalesced. When each lane touches another row of a matrix, it is 32.
// This transpose reads along rows but writes down columns. To write along rows as well, let the
// block copy its tile into shared memory, and turn it there.
//
// Make transpose coalesce both its loads and its stores: at most 4 sectors for each. It must still
// set out[column * rows + row] = in[row * columns + column], for a matrix of any size.
//
// Keep the kernel's name and parameters. The grader launches it as main does, with a block of 32 x 32
// threads for each tile of the input, and looks for races and memory errors. The estimated time for a
// large matrix may be 5 times the solution's. To see it, and the sectors:
//
//     warpgrade run --metrics coalesced_transpose.cu

#include <stdio.h>

const int TILE = 32;

__global__ void transpose(const float *in, float *out, int rows, int columns)
{
    // TODO: this is right, but its stores are scattered.
    int column = blockIdx.x * TILE + threadIdx.x;
    int row = blockIdx.y * TILE + threadIdx.y;
    if (row < rows && column < columns)
        out[column * rows + row] = in[row * columns + column];
}

int main()
{
    const int rows = 64, columns = 96;
    float *in, *out;
    cudaMallocManaged(&in, rows * columns * sizeof(float));
    cudaMallocManaged(&out, rows * columns * sizeof(float));
    for (int i = 0; i < rows * columns; i++)
        in[i] = i;
    dim3 tiles((columns + TILE - 1) / TILE, (rows + TILE - 1) / TILE);
    transpose<<<tiles, dim3(TILE, TILE)>>>(in, out, rows, columns);
    cudaDeviceSynchronize();
    printf("%g and %g should be 96 and 1\n", out[1], out[rows]);
    cudaFree(in);
    cudaFree(out);
    return 0;
}
