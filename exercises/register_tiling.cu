// Sixteen results for each thread
//
// The tiled product loads two numbers from shared memory for each multiplication, and shared memory
// cannot keep up with that. Registers can. Let each thread compute 4 x 4 elements of C: for each step
// along the shared dimension it loads 4 numbers of A and 4 of B, and makes 16 products of them.
//
// Make matmul compute C (m x n) from A (m x k) and B (k x n), all stored row after row. m and n are
// multiples of 64, and k of 16. A block of 16 x 16 threads computes 64 x 64 elements of C, with x along
// the columns. Walk along k in steps of 16, with tiles of 64 x 16 and 16 x 64 in shared memory.
//
// Keep the kernel's name and parameters. The grader launches it as main does. For each 16 products it
// allows a thread 10 loads from shared memory and 1 from global memory, and it looks for races and
// memory errors.

#include <stdio.h>

const int SIDE = 64, STEP = 16, EACH = 4;

__global__ void matmul(const float *a, const float *b, float *c, int m, int k, int n)
{
    // TODO: keep 4 x 4 sums in a local array, and feed them from two shared tiles.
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
