// Make it faster: thirty-two launches in one
//
// A kernel that does one multiplication for each element spends its time loading and storing, and each
// launch costs a few microseconds besides. When several such kernels follow each other, one kernel can
// do all their steps while the element stays in a register. That is called fusion.
//
// applyLayers takes each of n floats through `layers` steps, in place. Step k multiplies by scales[k],
// adds shifts[k], and then divides by 4 if the result is negative. Make it faster. All pointers are on
// the device, and the caller waits. You may replace the kernels, and launch what you like.
//
// Keep applyLayers's name and parameters. The grader calls it with 1 to a million floats and up to 1000
// layers, allows for rounding, and looks for races and memory errors. The data must stay in device
// memory. Full marks need an estimated time within 3 times the solution's, for 2^17 floats and 16
// layers. To see the estimate:
//
//     warpgrade run --metrics fuse_kernels.cu

#include <stdio.h>

__global__ void scaleAndShift(float *x, int n, const float *scale, const float *shift)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        x[i] = x[i] * *scale + *shift;
}

__global__ void dampNegatives(float *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && x[i] < 0)
        x[i] /= 4;
}

void applyLayers(float *x, int n, const float *scales, const float *shifts, int layers)
{
    for (int k = 0; k < layers; k++) {
        scaleAndShift<<<(n + 255) / 256, 256>>>(x, n, scales + k, shifts + k);
        dampNegatives<<<(n + 255) / 256, 256>>>(x, n);
    }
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
