// Make it faster: softmax

#include <math.h>
#include <stdio.h>

const int THREADS = 256;

// Gives every thread of the block the largest of their values, or else their sum.
__device__ float combine(float value, bool largest)
{
    __shared__ float values[THREADS];
    int t = threadIdx.x;
    values[t] = value;
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half)
            values[t] = largest ? fmaxf(values[t], values[t + half]) : values[t] + values[t + half];
    }
    __syncthreads();
    value = values[0];
    __syncthreads();
    return value;
}

__global__ void softmax(const float *scores, float *shares, int columns)
{
    scores += blockIdx.x * columns;
    shares += blockIdx.x * columns;
    float largest = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < columns; i += THREADS)
        largest = fmaxf(largest, scores[i]);
    largest = combine(largest, true);
    for (int i = threadIdx.x; i < columns; i += THREADS)
        sum += expf(scores[i] - largest);
    sum = combine(sum, false);
    for (int i = threadIdx.x; i < columns; i += THREADS)
        shares[i] = expf(scores[i] - largest) / sum;
}

void softmaxRows(const float *scores, float *shares, int rows, int columns)
{
    softmax<<<rows, THREADS>>>(scores, shares, columns);
}

int main()
{
    const int rows = 128, columns = 2048;
    float *scores, *shares;
    cudaMallocManaged(&scores, rows * columns * sizeof(float));
    cudaMallocManaged(&shares, rows * columns * sizeof(float));
    for (int i = 0; i < rows * columns; i++)
        scores[i] = i % 512 == 0 ? 900 : 800;
    softmaxRows(scores, shares, rows, columns);
    cudaDeviceSynchronize();
    printf("%.2f and %.2f should be 0.25 and 0.00\n", shares[512], shares[513]);
    cudaFree(scores);
    cudaFree(shares);
    return 0;
}
