// Find the bug in a round trip to the GPU
//
// Device memory starts out holding whatever was there before, and neither a copy nor a kernel
// complains about reading it. So when a result is right at the start of an array and wrong after
// that, ask where the wrong part came from. `warpgrade run` names the first read of memory that
// nothing has written.
//
// negateOnGpu should flip the sign of n doubles on the host, but gets most of them wrong. Mend it.
//
// Keep the names and parameters, and keep the work in the kernel, with a thread for each number. The
// grader calls negateOnGpu from a main of its own, with several lengths, and looks for memory errors
// and leaks.

#include <stdio.h>

__global__ void flipSigns(double *values, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        values[i] = -values[i];
}

void negateOnGpu(double *values, int n)
{
    double *onDevice;
    cudaMalloc(&onDevice, n * sizeof(double));
    cudaMemcpy(onDevice, values, n, cudaMemcpyHostToDevice);
    flipSigns<<<(n + 127) / 128, 128>>>(onDevice, n);
    cudaMemcpy(values, onDevice, n * sizeof(double), cudaMemcpyDeviceToHost);
    cudaFree(onDevice);
}

int main()
{
    double values[16];
    for (int i = 0; i < 16; i++)
        values[i] = i + 1;
    negateOnGpu(values, 16);
    for (int i = 0; i < 16; i++)
        printf("%d became %g\n", i + 1, values[i]);
    return 0;
}
