// A warp multiplies whole tiles

#include <mma.h>
#include <stdio.h>

namespace wmma = nvcuda::wmma;

__global__ void matmul(const half *a, const half *b, float *c, int m, int k, int n)
{
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> tileA;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> tileB;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
    int top = 16 * blockIdx.y, left = 16 * blockIdx.x;
    wmma::fill_fragment(sums, 0.0f);
    for (int start = 0; start < k; start += 16) {
        wmma::load_matrix_sync(tileA, a + top * k + start, k);
        wmma::load_matrix_sync(tileB, b + start * n + left, n);
        wmma::mma_sync(sums, tileA, tileB, sums);
    }
    wmma::store_matrix_sync(c + top * n + left, sums, n, wmma::mem_row_major);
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
