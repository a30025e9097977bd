// More elements than threads
//
// A kernel need not have a thread for each element. In a grid-stride loop each thread starts at its
// global index, and steps on by the number of threads in the whole grid. Any launch then covers any
// array, and at each step the lanes of a warp still touch neighbouring elements, which memory serves
// fastest.
//
// Make saxpy set y[i] = a * x[i] + y[i] for each i below n, exactly once, whatever the launch.
//
// Keep the kernel's name and parameters. The grader launches it from a main of its own, with too few
// threads and with too many. It also checks that all threads share the work, that the 32 lanes of a
// warp take neighbouring elements, and that there are no memory errors.

#include <stdio.h>

__global__ void saxpy(float a, const float *x, float *y, int n)
{
    // TODO: loop over this thread's elements.
}

int main()
{
    const int n = 1000;
    float *x, *y;
    cudaMallocManaged(&x, n * sizeof(float));
    cudaMallocManaged(&y, n * sizeof(float));
    for (int i = 0; i < n; i++) {
        x[i] = i;
        y[i] = 1;
    }
    saxpy<<<2, 64>>>(2, x, y, n);
    cudaDeviceSynchronize();
    printf("y[999] = %g, and should be 1999\n", y[999]);
    cudaFree(x);
    cudaFree(y);
    return 0;
}
