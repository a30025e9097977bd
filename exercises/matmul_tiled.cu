// Multiply matrices in tiles
//
// In C = A * B, each element of C needs a row of A and a column of B, so the threads of a block load
// the same numbers over and over. Let the block walk along the shared dimension in tiles instead: each
// thread loads one element of A's tile and one of B's into shared memory, and after a barrier, uses
// a whole row and column of them. With tiles of 16 x 16, that is 16 times fewer global loads.
//
// Make matmul compute C (m x n) from A (m x k) and B (k x n), for any sizes. All are stored row after
// row. Blocks are 16 x 16 threads, one for each element of C, with x along its columns.
//
// Keep the kernel's name and parameters. The grader launches it as main does. It allows a quarter of
// the plain kernel's global loads, and for large matrices 8 times the solution's estimated time. It looks
// for races and memory errors.

#include <stdio.h>

const int TILE = 16;

__global__ void matmul(const float *a, const float *b, float *c, int m, int k, int n)
{
    // TODO: for each pair of tiles, load them, wait, add their products, and wait again.
}

int main()
{
    const int m = 20, k = 40, n = 30;
    float *a, *b, *c;
    cudaMallocManaged(&a, m * k * sizeof(float));
    cudaMallocManaged(&b, k * n * sizeof(float));
    cudaMallocManaged(&c, m * n * sizeof(float));
    for (int i = 0; i < m * k; i++)
        a[i] = i / k;
    for (int i = 0; i < k * n; i++)
        b[i] = i % n;
    dim3 tiles((n + TILE - 1) / TILE, (m + TILE - 1) / TILE);
    matmul<<<tiles, dim3(TILE, TILE)>>>(a, b, c, m, k, n);
    cudaDeviceSynchronize();
    printf("the last element is %g, and should be 22040\n", c[m * n - 1]);
    cudaFree(a);
    cudaFree(b);
    cudaFree(c);
    return 0;
}
