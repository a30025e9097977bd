// Four floats at a time
//
// A float4 holds four floats, x, y, z and w, and the GPU loads or stores all 16 bytes of it with one
// instruction. Memory from cudaMalloc is aligned well enough to be read that way:
//
//     float4 four = ((const float4 *)a)[i];   // a[4 * i] to a[4 * i + 3]
//
// Make addFloat4 set c[k] = a[k] + b[k] for each k below n. Thread i of the grid takes the i-th group
// of four, with one load from each input and one store. If n is not a multiple of 4, the last one to
// three elements are added singly, since a float4 there would run past the end. Each element is
// stored once.
//
// Keep the kernel's name and parameters. The grader launches it from a main of its own, with at
// least (n + 3) / 4 threads, counts its loads and stores, and looks for accesses out of bounds.

#include <stdio.h>

__global__ void addFloat4(const float *a, const float *b, float *c, int n)
{
    // TODO: add this thread's group of four, or what there is of it.
}

int main()
{
    const int n = 10;
    float values[n] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, *a, *c;
    cudaMalloc(&a, sizeof values);
    cudaMalloc(&c, sizeof values);
    cudaMemcpy(a, values, sizeof values, cudaMemcpyHostToDevice);
    addFloat4<<<1, 32>>>(a, a, c, n);
    cudaMemcpy(values, c, sizeof values, cudaMemcpyDeviceToHost);
    for (int i = 0; i < n; i++)
        printf("%d + %d = %g\n", i, i, values[i]);
    cudaFree(a);
    cudaFree(c);
    return 0;
}
