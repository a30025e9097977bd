// A window over an image

#include <stdio.h>

const int TILE = 16, RADIUS = 2, WINDOW = 2 * RADIUS + 1;

__constant__ int weights[WINDOW][WINDOW];

__global__ void convolve(const int *in, int *out, int width, int height)
{
    const int SIDE = TILE + 2 * RADIUS;
    __shared__ int tile[SIDE][SIDE];
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    for (int k = threadIdx.y * TILE + threadIdx.x; k < SIDE * SIDE; k += TILE * TILE) {
        int x = left + k % SIDE - RADIUS, y = top + k / SIDE - RADIUS;
        tile[k / SIDE][k % SIDE] = x >= 0 && x < width && y >= 0 && y < height ? in[y * width + x] : 0;
    }
    __syncthreads();

    int sum = 0;
    for (int j = 0; j < WINDOW; j++)
        for (int i = 0; i < WINDOW; i++)
            sum += weights[j][i] * tile[threadIdx.y + j][threadIdx.x + i];
    int x = left + threadIdx.x, y = top + threadIdx.y;
    if (x < width && y < height)
        out[y * width + x] = sum;
}

int main()
{
    const int width = 40, height = 20;
    int ones[WINDOW * WINDOW], *in, *out;
    for (int &one : ones)
        one = 1;
    cudaMemcpyToSymbol(weights, ones, sizeof ones);
    cudaMallocManaged(&in, width * height * sizeof(int));
    cudaMallocManaged(&out, width * height * sizeof(int));
    for (int i = 0; i < width * height; i++)
        in[i] = 1, out[i] = 0;
    convolve<<<dim3(3, 2), dim3(TILE, TILE)>>>(in, out, width, height);
    cudaDeviceSynchronize();
    printf("%d and %d should be 9 and 25\n", out[0], out[16 * width + 16]);
    cudaFree(in);
    cudaFree(out);
    return 0;
}
