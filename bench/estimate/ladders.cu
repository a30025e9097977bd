// Four jobs, each written in ways from slow to fast.
#include "steps.h"

namespace matmul {
const int N = 768;
__device__ void dot(const float *a, const float *b, float *c, int row, int column, int n)
{
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
__global__ void rows_across_lanes(const float *a, const float *b, float *c, int n)
{
    dot(a, b, c, blockIdx.x * 32 + threadIdx.x, blockIdx.y * 8 + threadIdx.y, n);
}
__global__ void naive(const float *a, const float *b, float *c, int n)
{
    dot(a, b, c, blockIdx.y * 8 + threadIdx.y, blockIdx.x * 32 + threadIdx.x, n);
}
template <int EACH> __device__ void in_tiles(const float *a, const float *b, float *c, int n)
{
    __shared__ float left[16 * EACH][16], right[16][16 * EACH];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 * EACH + y, column = blockIdx.x * 16 * EACH + x;
    float sum[EACH][EACH] = {};
    for (int start = 0; start < n; start += 16) {
        for (int i = 0; i < EACH; i++) {
            left[y + 16 * i][x] = a[(row + 16 * i) * n + start + x];
            right[y][x + 16 * i] = b[(start + y) * n + column + 16 * i];
        }
        __syncthreads();
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < EACH; i++)
                for (int j = 0; j < EACH; j++) sum[i][j] += left[y + 16 * i][k] * right[k][x + 16 * j];
        __syncthreads();
    }
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++) c[(row + 16 * i) * n + column + 16 * j] = sum[i][j];
}
__global__ void tiled(const float *a, const float *b, float *c, int n) { in_tiles<1>(a, b, c, n); }
__global__ void two_by_two(const float *a, const float *b, float *c, int n) { in_tiles<2>(a, b, c, n); }
__global__ void four_by_four(const float *a, const float *b, float *c, int n) { in_tiles<4>(a, b, c, n); }
void steps()
{
    float *a = fractions(N * N), *b = fractions(N * N), *c = fractions(N * N);
    STEP("matmul", rows_across_lanes, dim3(N / 32, N / 8), dim3(32, 8), a, b, c, N);
    STEP("matmul", naive, dim3(N / 32, N / 8), dim3(32, 8), a, b, c, N);
    STEP("matmul", tiled, dim3(N / 16, N / 16), dim3(16, 16), a, b, c, N);
    STEP("matmul", two_by_two, dim3(N / 32, N / 32), dim3(16, 16), a, b, c, N);
    STEP("matmul", four_by_four, dim3(N / 64, N / 64), dim3(16, 16), a, b, c, N);
}
}

namespace reduce {
const int N = 1 << 23;
__global__ void all_atomic(const float *in, float *out) { atomicAdd(out, in[blockIdx.x * blockDim.x + threadIdx.x]); }
__global__ void modulo(const float *in, float *out)
{
    __shared__ float part[256];
    unsigned t = threadIdx.x;
    part[t] = in[blockIdx.x * blockDim.x + t];
    __syncthreads();
    for (unsigned s = 1; s < blockDim.x; s *= 2) {
        if (t % (2 * s) == 0) part[t] += part[t + s];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = part[0];
}
__global__ void strided(const float *in, float *out)
{
    __shared__ float part[256];
    unsigned t = threadIdx.x;
    part[t] = in[blockIdx.x * blockDim.x + t];
    __syncthreads();
    for (unsigned s = 1; s < blockDim.x; s *= 2) {
        if (2 * s * t < blockDim.x) part[2 * s * t] += part[2 * s * t + s];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = part[0];
}
__global__ void sequential(const float *in, float *out)
{
    __shared__ float part[256];
    unsigned t = threadIdx.x;
    part[t] = in[blockIdx.x * blockDim.x + t];
    __syncthreads();
    for (unsigned s = blockDim.x / 2; s > 0; s /= 2) {
        if (t < s) part[t] += part[t + s];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = part[0];
}
__global__ void shuffled(const float *in, float *out)
{
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < N; i += gridDim.x * blockDim.x) sum += in[i];
    for (int s = 16; s > 0; s /= 2) sum += __shfl_down_sync(~0u, sum, s);
    if (threadIdx.x % 32 == 0) out[blockIdx.x * 8 + threadIdx.x / 32] = sum;
}
void steps()
{
    float *in = fractions(N), *out = fractions(N / 256);
    STEP("reduce", all_atomic, N / 256, 256, in, out);
    STEP("reduce", modulo, N / 256, 256, in, out);
    STEP("reduce", strided, N / 256, 256, in, out);
    STEP("reduce", sequential, N / 256, 256, in, out);
    STEP("reduce", shuffled, 1024, 256, in, out);
}
}

namespace saxpy {
const int N = 1 << 24;
#define AT (blockIdx.x * blockDim.x + threadIdx.x)
__global__ void few_blocks(const float *x, float *y) { for (int i = AT; i < N; i += gridDim.x * blockDim.x) y[i] += 2 * x[i]; }
__global__ void chunk_per_thread(const float *x, float *y) { for (int i = AT * 32, end = i + 32; i < end; i++) y[i] += 2 * x[i]; }
__global__ void one_warp_blocks(const float *x, float *y) { y[AT] += 2 * x[AT]; }
__global__ void plain(const float *x, float *y) { y[AT] += 2 * x[AT]; }
__global__ void by_four(const float4 *x, float4 *y)
{
    float4 a = x[AT], b = y[AT];
    y[AT] = {b.x + 2 * a.x, b.y + 2 * a.y, b.z + 2 * a.z, b.w + 2 * a.w};
}
void steps()
{
    float *x = fractions(N), *y = fractions(N);
    STEP("saxpy", few_blocks, 8, 256, x, y);
    STEP("saxpy", chunk_per_thread, N / 32 / 256, 256, x, y);
    STEP("saxpy", one_warp_blocks, N / 32, 32, x, y);
    STEP("saxpy", plain, N / 256, 256, x, y);
    STEP("saxpy", by_four, N / 4 / 256, 256, (float4 *)x, (float4 *)y);
}
}

namespace transpose {
const int N = 4096;
__global__ void scattered_stores(const float *in, float *out)
{
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8) out[x * N + y + j] = in[(y + j) * N + x];
}
__global__ void scattered_loads(const float *in, float *out)
{
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8) out[(y + j) * N + x] = in[x * N + y + j];
}
template <int WIDTH> __device__ void through_tile(const float *in, float *out)
{
    __shared__ float tile[32][WIDTH];
    for (int j = 0; j < 32; j += 8)
        tile[threadIdx.y + j][threadIdx.x] = in[(blockIdx.y * 32 + threadIdx.y + j) * N + blockIdx.x * 32 + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 32; j += 8)
        out[(blockIdx.x * 32 + threadIdx.y + j) * N + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y + j];
}
__global__ void unpadded(const float *in, float *out) { through_tile<32>(in, out); }
__global__ void padded(const float *in, float *out) { through_tile<33>(in, out); }
void steps()
{
    float *in = fractions(N * N), *out = fractions(N * N);
    dim3 grid(N / 32, N / 32), block(32, 8);
    STEP("transpose", scattered_stores, grid, block, in, out);
    STEP("transpose", scattered_loads, grid, block, in, out);
    STEP("transpose", unpadded, grid, block, in, out);
    STEP("transpose", padded, grid, block, in, out);
}
}

int main()
{
    matmul::steps();
    reduce::steps();
    saxpy::steps();
    transpose::steps();
    cudaDeviceReset();
}
