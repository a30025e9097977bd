// Make it faster: softmax
//
// Softmax turns a row of scores into shares that add up to 1: each becomes exp(score - largest), divided
// by the row's sum of those. Taking off the largest changes no share, and keeps exp from overflowing.
// So a row takes two reductions, a maximum and a sum, and a block can do both between its barriers.
//
// softmaxRows does that for each row of a matrix, with only one thread for each. Make it faster. Both
// pointers are on the device, and the caller waits. You may replace the kernel, and launch what you like.
//
// Keep softmaxRows's name and parameters. The grader calls it on matrices of up to 1100 rows and 5000
// columns, with scores up to 1000 either side of 0, allows for rounding, and looks for races and memory
// errors. The data must stay in device memory. Full marks need an estimated time for 128 rows of 2048
// within 8 times the solution's. To see the estimate:
//
//     warpgrade run --metrics softmax.cu

#include <math.h>
#include <stdio.h>

__global__ void softmax(const float *scores, float *shares, int rows, int columns)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    scores += row * columns;
    shares += row * columns;
    float largest = -INFINITY, sum = 0;
    for (int i = 0; i < columns; i++)
        largest = fmaxf(largest, scores[i]);
    for (int i = 0; i < columns; i++)
        sum += expf(scores[i] - largest);
    for (int i = 0; i < columns; i++)
        shares[i] = expf(scores[i] - largest) / sum;
}

void softmaxRows(const float *scores, float *shares, int rows, int columns)
{
    softmax<<<(rows + 127) / 128, 128>>>(scores, shares, rows, columns);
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
