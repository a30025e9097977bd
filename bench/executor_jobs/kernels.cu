// Usage: kernels JOB N [X Y], for blocks of X by Y threads.
// Pauses before and after its launch, so that it can be timed, then prints the checksum.
#include <mma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jobs.h"

#define TILE 16
#define THREADS 256
#define WARP 32

__global__ void naive(const float *a, const float *b, float *c, int n)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < n && column < n) {
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += a[row * n + k] * b[k * n + column];
        c[row * n + column] = sum;
    }
}

__global__ void tiled(const float *a, const float *b, float *c, int n)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        a_tile[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
        b_tile[y][x] = column < n && start + y < n ? b[(start + y) * n + column] : 0;
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    if (row < n && column < n)
        c[row * n + column] = sum;
}

// A warp for each tile of the result.
__global__ void tensor(const half *a, const half *b, float *c, int n)
{
    using namespace nvcuda::wmma;
    int row = blockIdx.y * TILE, column = blockIdx.x * TILE;
    fragment<matrix_a, TILE, TILE, TILE, half, row_major> a_tile;
    fragment<matrix_b, TILE, TILE, TILE, half, row_major> b_tile;
    fragment<accumulator, TILE, TILE, TILE, float> sum;
    fill_fragment(sum, 0);
    for (int k = 0; k < n; k += TILE) {
        load_matrix_sync(a_tile, a + row * n + k, n);
        load_matrix_sync(b_tile, b + k * n + column, n);
        mma_sync(sum, a_tile, b_tile, sum);
    }
    store_matrix_sync(c + row * n + column, sum, n, mem_row_major);
}

// As naive, with x for the row, so that a warp reads down a column.
__global__ void strided(const float *a, const float *b, float *c, int n)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < n && column < n) {
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += a[row * n + k] * b[k * n + column];
        c[row * n + column] = sum;
    }
}

__global__ void add(const float *a, const float *b, float *c, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        c[i] = a[i] + b[i];
}

__global__ void reduce(const int *values, int *total, int n)
{
    __shared__ int sums[THREADS];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    sums[t] = i < n ? values[i] : 0;
    __syncthreads();
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        if (t < half)
            sums[t] += sums[t + half];
        __syncthreads();
    }
    if (t == 0)
        atomicAdd(total, sums[0]);
}

static void pause_for_a_line()
{
    cudaDeviceSynchronize();
    puts("paused");
    fflush(stdout);
    getchar();
}

template <typename T> static T *upload(T *host, size_t count, int salt)
{
    T *device;
    for (size_t i = 0; i < count; i++)
        host[i] = input_at(i, salt);
    cudaMalloc(&device, count * sizeof(T));
    cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice);
    return device;
}

static double run_reduction(int n)
{
    int *values = upload((int *)malloc(n * sizeof(int)), n, 0), *total, sum;
    cudaMalloc(&total, sizeof sum);
    cudaMemset(total, 0, sizeof sum);
    pause_for_a_line();
    reduce<<<(n + THREADS - 1) / THREADS, THREADS>>>(values, total, n);
    pause_for_a_line();
    cudaMemcpy(&sum, total, sizeof sum, cudaMemcpyDeviceToHost);
    return sum;
}

template <typename T>
static double run_grid(void (*kernel)(const T *, const T *, float *, int), dim3 grid, dim3 block, int n, size_t count,
                       bool fills = true, int launches = 1)
{
    float *host = (float *)malloc(count * sizeof(float)), *c;
    T *a, *b;
    if (fills) {
        a = upload((T *)host, count, 0);
        b = upload((T *)host, count, 1);
    } else {
        cudaMalloc(&a, count * sizeof(T));
        cudaMalloc(&b, count * sizeof(T));
    }
    cudaMalloc(&c, count * sizeof(float));
    cudaMemset(c, -1, count * sizeof(float));
    pause_for_a_line();
    for (int i = 0; i < launches; i++)
        kernel<<<grid, block>>>(a, b, c, n);
    pause_for_a_line();
    cudaMemcpy(host, c, count * sizeof(float), cudaMemcpyDeviceToHost);
    return checksum_of(host, count);
}

static double run(const char *job, int n, dim3 block)
{
    size_t square = (size_t)n * n;
    dim3 grid((n + block.x - 1) / block.x, (n + block.y - 1) / block.y);
    if (strcmp(job, "reduce") == 0)
        return run_reduction(n);
    if (strcmp(job, "add") == 0)
        return run_grid(add, (n + THREADS - 1) / THREADS, THREADS, n, n);
    if (strcmp(job, "tensor") == 0)
        return run_grid(tensor, grid, WARP, n, square);
    auto kernel = strcmp(job, "tiled") == 0 ? tiled : strcmp(job, "strided") == 0 ? strided : naive;
    return run_grid(kernel, grid, block, n, square, strcmp(job, "unfilled") != 0,
                    strcmp(job, "repeated") == 0 ? 300 : 1);
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 5)
        return 2;
    dim3 block = argc == 5 ? dim3(atoi(argv[3]), atoi(argv[4])) : dim3(TILE, TILE);
    printf("%.0f\n", run(argv[1], atoi(argv[2]), block));
    return cudaDeviceReset() != cudaSuccess;
}
