// Find the bug in a layer norm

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
    for (int i = threadIdx.x; i < columns; i += 32)
        sum += in[i];
    float mean = warpTotal(sum) / columns;
    for (int i = threadIdx.x; i < columns; i += 32)
        squares += (in[i] - mean) * (in[i] - mean);
    float variance = warpTotal(squares) / columns;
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
