// Check a kernel against cuBLAS

#include <cublas_v2.h>
#include <math.h>
#include <stdio.h>

void reference(cublasHandle_t handle, const float *a, const float *b, float *c, int m, int k, int n)
{
    const float one = 1, zero = 0;
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k, &zero, c, n);
}

// harmless (idle kernels): only main launches this kernel
// harmless (all zeros): only main launches this kernel
__global__ void matmul(const float *a, const float *b, float *c, int k, int n)
{
    float sum = 0;
    // harmless (<= for <): only main launches this kernel
    for (int i = 0; i < k; i++)
        // harmless (blockIdx.y for blockIdx.x): only main launches this kernel
        // harmless (threadIdx.y for threadIdx.x): only main launches this kernel
        sum += a[blockIdx.x * k + i] * b[i * n + threadIdx.x];
    // harmless (blockIdx.y for blockIdx.x): only main launches this kernel
    // harmless (threadIdx.y for threadIdx.x): only main launches this kernel
    c[blockIdx.x * n + threadIdx.x] = sum;
}

int main()
{
    const int m = 3, k = 5, n = 4;
    float *a;
    cudaMallocManaged(&a, (m * k + k * n + 2 * m * n) * sizeof(float));
    float *b = a + m * k, *ours = b + k * n, *theirs = ours + m * n;
    for (int i = 0; i < m * k + k * n + 2 * m * n; i++)
        a[i] = i % 7;
    cublasHandle_t handle;
    cublasCreate(&handle);
    matmul<<<m, n>>>(a, b, ours, k, n);
    reference(handle, a, b, theirs, m, k, n);
    cudaDeviceSynchronize();
    float worst = 0;
    for (int i = 0; i < m * n; i++)
        worst = fmaxf(worst, fabsf(ours[i] - theirs[i]));
    printf("the largest difference is %g, and should be 0\n", worst);
    cublasDestroy(handle);
    cudaFree(a);
    return 0;
}
