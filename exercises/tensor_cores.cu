// A warp multiplies whole tiles
//
// A tensor core multiplies small matrices in one instruction. A whole warp holds each 16 x 16 tile
// between its lanes, as a fragment, and all 32 lanes make each call together:
//
//     wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> tileA;   // and matrix_b
//     wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
//     wmma::fill_fragment(sums, 0.0f);
//     wmma::load_matrix_sync(tileA, corner, stride);   // stride: the elements from one row to the next
//     wmma::mma_sync(sums, tileA, tileB, sums);
//     wmma::store_matrix_sync(corner, sums, stride, wmma::mem_row_major);
//
// Make matmul compute C (m x n, float) from A (m x k) and B (k x n), both of half, all stored row after
// row. The sizes are multiples of 16. Each block is one warp, and computes the tile of C in row
// blockIdx.y and column blockIdx.x.
//
// Keep the kernel's name and parameters. The grader launches it as main does, checks that the tensor
// cores do the multiplying, and looks for races and memory errors.

#include <mma.h>
#include <stdio.h>

namespace wmma = nvcuda::wmma;

__global__ void matmul(const half *a, const half *b, float *c, int m, int k, int n)
{
    // TODO: walk along k in tiles, adding each product of two tiles to the sums.
}

int main()
{
    const int m = 16, k = 32, n = 48;
    half *a, *b;
    float *c;
    cudaMallocManaged(&a, m * k * sizeof(half));
    cudaMallocManaged(&b, k * n * sizeof(half));
    cudaMallocManaged(&c, m * n * sizeof(float));
    for (int i = 0; i < m * k; i++)
        a[i] = __float2half(i / k);
    for (int i = 0; i < k * n; i++)
        b[i] = __float2half(i % n);
    memset(c, 0, m * n * sizeof(float));
    matmul<<<dim3(n / 16, m / 16), 32>>>(a, b, c, m, k, n);
    cudaDeviceSynchronize();
    printf("%g and %g should be 192 and 22560\n", c[2 * n + 3], c[m * n - 1]);
    cudaFree(a);
    cudaFree(b);
    cudaFree(c);
    return 0;
}
