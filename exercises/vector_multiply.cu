// One thread for each element
//
// Where a CPU loops over an array, a GPU gives each element a thread. The GPU has its own memory,
// so a program takes five steps:
//
//     cudaMalloc(&onDevice, bytes);                                  allocate
//     cudaMemcpy(onDevice, onHost, bytes, cudaMemcpyHostToDevice);   copy the inputs in
//     kernel<<<blocks, threads>>>(onDevice);                         compute
//     cudaMemcpy(onHost, onDevice, bytes, cudaMemcpyDeviceToHost);   wait, and copy the result out
//     cudaFree(onDevice);                                            free
//
// Make multiply set c[i] = a[i] * b[i] for 512 elements, with a thread for each. Launch it once, as
// one block of 512 threads, with a separate allocation for each array. Bring the result back for main
// to print, and free what you allocated. Keep main's inputs and printing, and the kernel's name and
// parameters: the grader also calls it on numbers of its own.

#include <stdio.h>

const int N = 512;

__global__ void multiply(const float *a, const float *b, float *c)
{
    // TODO: compute this thread's element.
}

int main()
{
    float a[N], b[N], c[N] = {0};
    for (int i = 0; i < N; i++) {
        a[i] = i + 1;
        b[i] = 0.5f * (i + 3);
    }

    // TODO: the five steps, which leave the products in c.

    for (int i = 0; i < N; i += 73)
        printf("c[%d] = %.1f\n", i, c[i]);
    return 0;
}
