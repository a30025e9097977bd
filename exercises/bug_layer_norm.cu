// Find the bug in a layer norm
//
// A layer norm shifts and scales each row to a mean of 0 and a variance of 1. A float has about seven
// digits, so when two large numbers that nearly agree are subtracted, what is left is mostly their
// rounding errors. No tool reports that: the kernel is free of races and memory errors, and wrong.
//
// layerNorm should set each element to (x - mean) / sqrt(variance + 0.00001), where the variance is the
// row's mean of (x - mean)^2. It passed its author's test, on numbers near 0, but fails on main's, which
// lie near 3000. Mend it, with floats alone.
//
// Keep the kernel's name and parameters. The grader launches it from a main of its own, with one warp
// for each row, whose lanes share the work. It allows for rounding, and looks for races and memory errors.

#include <stdio.h>

__device__ float warpTotal(float value)
{
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(0xffffffff, value, distance);
    return value;
}

__global__ void layerNorm(const float *in, float *out, int columns)
{
    in += blockIdx.x * columns;
    out += blockIdx.x * columns;
    float sum = 0, squares = 0;
    for (int i = threadIdx.x; i < columns; i += 32) {
        sum += in[i];
        squares += in[i] * in[i];
    }
    float mean = warpTotal(sum) / columns;
    float variance = warpTotal(squares) / columns - mean * mean;
    for (int i = threadIdx.x; i < columns; i += 32)
        out[i] = (in[i] - mean) * rsqrtf(variance + 0.00001f);
}

int main()
{
    const int columns = 100;
    float *in, *out;
    cudaMallocManaged(&in, columns * sizeof(float));
    cudaMallocManaged(&out, columns * sizeof(float));
    for (int i = 0; i < columns; i++)
        in[i] = 3000 + i % 2;
    layerNorm<<<1, 32>>>(in, out, columns);
    cudaDeviceSynchronize();
    printf("%.2f and %.2f should be -1.00 and 1.00\n", out[0], out[1]);
    cudaFree(in);
    cudaFree(out);
    return 0;
}
