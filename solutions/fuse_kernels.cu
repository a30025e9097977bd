// Make it faster: thirty-two launches in one

#include <stdio.h>

__global__ void allLayers(float *x, int n, const float *scales, const float *shifts, int layers)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float value = x[i];
    for (int k = 0; k < layers; k++) {
        value = value * scales[k] + shifts[k];
        value = fmaxf(value, value / 4);
    }
    x[i] = value;
}

void applyLayers(float *x, int n, const float *scales, const float *shifts, int layers)
{
    // harmless (one block more): the kernel's guard idles the extra threads
    // harmless (one thread more): the kernel's guard idles the extra threads
    allLayers<<<(n + 255) / 256, 256>>>(x, n, scales, shifts, layers);
}

int main()
{
    const int n = 1 << 17, layers = 16;
    float *x, *scales, *shifts;
    cudaMallocManaged(&x, n * sizeof(float));
    cudaMallocManaged(&scales, layers * sizeof(float));
    cudaMallocManaged(&shifts, layers * sizeof(float));
    for (int i = 0; i < n; i++)
        x[i] = i - 5;
    for (int k = 0; k < layers; k++)
        scales[k] = shifts[k] = 1;
    applyLayers(x, n, scales, shifts, layers);
    cudaDeviceSynchronize();
    printf("%g and %g should be 14 and 21\n", x[0], x[10]);
    cudaFree(x);
    cudaFree(scales);
    cudaFree(shifts);
    return 0;
}
