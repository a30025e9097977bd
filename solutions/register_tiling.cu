// Sixteen results for each thread

#include <stdio.h>

const int SIDE = 64, STEP = 16, EACH = 4;

__global__ void matmul(const float *a, const float *b, float *c, int m, int k, int n)
{
    __shared__ float tileA[SIDE][STEP], tileB[STEP][SIDE];
    int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;
    float sums[EACH][EACH] = {};
    for (int start = 0; start < k; start += STEP) {
        for (int i = 0; i < EACH; i++) {
            tileA[y + 16 * i][x] = a[(top + y + 16 * i) * k + start + x];
            tileB[y][x + 16 * i] = b[(start + y) * n + left + x + 16 * i];
        }
        __syncthreads();
        for (int step = 0; step < STEP; step++) {
            float fromA[EACH], fromB[EACH];
            // harmless (<= for <): the compiler drops the step past the end of an array in registers
            for (int i = 0; i < EACH; i++) {
                fromA[i] = tileA[y + 16 * i][step];
                fromB[i] = tileB[step][x + 16 * i];
            }
            // harmless (<= for <): the compiler drops the step past the end of an array in registers
            for (int i = 0; i < EACH * EACH; i++)
                sums[i / EACH][i % EACH] += fromA[i / EACH] * fromB[i % EACH];
        }
        __syncthreads();
    }
    // harmless (<= for <): the compiler drops the step past the end of an array in registers
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++)
            c[(top + y + 16 * i) * n + left + x + 16 * j] = sums[i][j];
}

int main()
{
    const int m = 64, k = 32, n = 128;
    float *a, *b, *c;
    cudaMallocManaged(&a, m * k * sizeof(float));
    cudaMallocManaged(&b, k * n * sizeof(float));
    cudaMallocManaged(&c, m * n * sizeof(float));
    for (int i = 0; i < m * k; i++)
        a[i] = i / k;
    for (int i = 0; i < k * n; i++)
        b[i] = i % n;
    memset(c, 0, m * n * sizeof(float));
    matmul<<<dim3(n / SIDE, m / SIDE), dim3(16, 16)>>>(a, b, c, m, k, n);
    cudaDeviceSynchronize();
    printf("%g and %g should be 192 and 256032\n", c[2 * n + 3], c[m * n - 1]);
    cudaFree(a);
    cudaFree(b);
    cudaFree(c);
    return 0;
}
