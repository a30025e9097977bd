// Check a kernel against cuBLAS
//
// The usual test of a matrix kernel is cuBLAS, NVIDIA's own library. It stores matrices column after
// column, as Fortran does, so it sees each of ours transposed. No copy is needed for that: the transpose
// of A * B is B's transpose times A's, so hand it the two matrices in the other order.
//
//     cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, rows, columns, inner,
//                 &alpha, first, strideOfFirst, second, strideOfSecond, &beta, result, strideOfResult);
//
// sets result = alpha * first * second + beta * result, where the result has rows x columns as cuBLAS
// sees it. A stride is the distance from one of its columns to the next.
//
// Make reference set C (m x n) to A (m x k) times B (k x n) with cublasSgemm and the handle that it is
// given. All three stay on the device, stored row after row. Keep its name and parameters, and write no
// other kernel. The grader calls it from a main of its own, with several shapes, and looks for memory
// errors.

#include <cublas_v2.h>
#include <math.h>
#include <stdio.h>

void reference(cublasHandle_t handle, const float *a, const float *b, float *c, int m, int k, int n)
{
    // TODO
}

__global__ void matmul(const float *a, const float *b, float *c, int k, int n)
{
    float sum = 0;
    for (int i = 0; i < k; i++)
        sum += a[blockIdx.x * k + i] * b[i * n + threadIdx.x];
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
