// Each kernel leans on one part of the GPU, so that its time gives one of the estimate's constants.
#include "steps.h"
#include <cuda_fp16.h>
#include <mma.h>

#define KEEP(value) if ((value) == 12345) *out = 1
#define REPEAT(count) _Pragma("unroll") for (int r = 0; r < count; r++)

template <int TAG> __global__ void empty() {}

template <int TAG> __global__ void read_wide(const float4 *in, float *out) { float4 v = in[INDEX]; KEEP(v.x + v.y + v.z + v.w); }
template <int STRIDE> __global__ void read_strided(const float *in, float *out) { KEEP(in[INDEX * STRIDE]); }
template <int TAG> __global__ void write_wide(float4 *out) { out[INDEX] = {1, 2, 3, 4}; }
template <int STRIDE> __global__ void write_strided(float *out) { out[INDEX * STRIDE] = 1; }
template <int TAG> __global__ void copy(const float *in, float *out) { out[INDEX] = in[INDEX]; }
__global__ void copy_wide(const float4 *in, float4 *out) { out[INDEX] = in[INDEX]; }
template <int TAG> __global__ void copy_in_loop(const float *in, float *out, int n) { for (int i = INDEX; i < n; i += THREADS) out[i] = in[i]; }
template <int TAG> __global__ void read_in_loop(const float *in, float *out, int n)
{
    float sum = 0;
    for (int i = INDEX; i < n; i += THREADS) sum += in[i];
    KEEP(sum);
}
template <int TAG> __global__ void read_counted(const float *in, float *out, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++) sum += in[i * THREADS + INDEX];
    KEEP(sum);
}
template <int TAG> __global__ void read_own_run(const float *in, float *out, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++) sum += in[INDEX * n + i];
    KEEP(sum);
}
template <int TAG> __global__ void read_same_runs(const float *in, float *out, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++) sum += in[(blockIdx.x % 32 * 32 + threadIdx.x % 32) * n + i];
    KEEP(sum);
}
template <int TAG> __global__ void read_same_stream(const float *in, float *out, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++) sum += in[(i * 16 + blockIdx.x % 16) * 32 + threadIdx.x % 32];
    KEEP(sum);
}
template <int TAG> __global__ void write_own_run(float *out, int n) { for (int i = 0; i < n; i++) out[INDEX * n + i] = i; }
template <int BITS> __global__ void read_random(const float *in, float *out)
{
    float sum = 0;
    REPEAT(4) sum += in[noise(INDEX * 4 + r) % (1 << BITS)];
    KEEP(sum);
}
template <int BITS> __global__ void write_random(float *out) { REPEAT(4) out[noise(INDEX * 4 + r) % (1 << BITS)] = r; }
template <int BITS> __global__ void reread(const float4 *in, float *out)
{
    float sum = 0;
    REPEAT(4) { float4 v = in[(noise(blockIdx.x * 4 + r) * 256 + threadIdx.x) % (1 << BITS)]; sum += v.x + v.y + v.z + v.w; }
    KEEP(sum);
}
__global__ void rewrite(float *out) { REPEAT(16) out[(noise(blockIdx.x * 16 + r) * 256 + threadIdx.x) % (1 << 20)] = r; }

template <int STRIDE> __global__ void cached(const float *in, float *out, int n)
{
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < n; i++) { const float *p = in + threadIdx.x % 32 * STRIDE + i % 2 * 32; REPEAT(16) sum += p[r * 64]; }
    KEEP(sum);
}
template <int STRIDE> __global__ void chase(const int *zero, int *out, int n)
{
    int at = 0;
    for (int i = 0; i < n; i++) at = zero[at + i * STRIDE];
    KEEP(at);
}
__global__ void chase_in_l2(const int *zero, int *out, int n)
{
    int at = 0;
    for (int i = 0; i < n; i++) at = zero[at + (i % 256 * 32 + threadIdx.x) * 32];
    KEEP(at);
}

#define TABLE(type) __shared__ type table[2048]; for (int i = threadIdx.x; i < 2048; i += blockDim.x) table[i] = in[i]; __syncthreads()
template <int STRIDE> __global__ void shared_read(const float *in, float *out, int n)
{
    TABLE(float);
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < n; i++) REPEAT(16) sum += table[threadIdx.x % 32 * STRIDE + i % 2 * 32 + r * 64];
    KEEP(sum);
}
template <int STRIDE> __global__ void shared_neighbours(const float *in, float *out, int n)
{
    TABLE(float);
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < n; i++) REPEAT(16) sum += table[threadIdx.x % 32 * STRIDE + i % 8 * 16 + r];
    KEEP(sum);
}
__global__ void shared_chase(const int *in, int *out, int n)
{
    TABLE(int);
    int at = threadIdx.x;
    for (int i = 0; i < n; i++) REPEAT(16) at = table[at];
    KEEP(at);
}
__global__ void shared_update(const int *in, int *out, int n)
{
    TABLE(int);
    for (int i = 0; i < n; i++) REPEAT(16) table[threadIdx.x + i % 4 * 512 + r * 32] += i;
    KEEP(table[n]);
}
template <class T, int BINS> __global__ void shared_atomic(const T *in, T *out, int n)
{
    TABLE(T);
    for (int i = 0; i < n; i++) atomicAdd(&table[BINS ? noise(INDEX + i) % max(BINS, 1) : threadIdx.x], T(i + 2));
    __syncthreads();
    KEEP(table[threadIdx.x]);
}
template <int BINS> __global__ void shared_count(const int *in, int *out, int n)
{
    TABLE(int);
    for (int i = 0; i < n; i++) atomicAdd(&table[noise(INDEX + i) % BINS], 1);
    __syncthreads();
    KEEP(table[threadIdx.x]);
}
template <int TAG> __global__ void barriers(int n) { for (int i = 0; i < n; i++) REPEAT(4) __syncthreads(); }
template <class T, int BINS> __global__ void atomic_random(T *out) { atomicAdd(out + noise(INDEX) % BINS, T(threadIdx.x)); }
template <int BINS> __global__ void atomic_in_order(float *out) { atomicAdd(out + INDEX % BINS, 1.0f); }
template <int RUN> __global__ void atomic_in_runs(float *out) { atomicAdd(out + INDEX / RUN, 1.0f); }

__constant__ float constants[1024];
template <int DIFFERENT> __global__ void constant_read(float *out, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++) REPEAT(16) sum += constants[threadIdx.x % DIFFERENT + i % 8 * 16 + r];
    KEEP(sum);
}
template <int DIFFERENT> __global__ void local_array(float *out, int n)
{
    float own[32] = {};
    for (int i = 0; i < n; i++) own[(i + threadIdx.x % DIFFERENT) % 32] += i;
    KEEP(own[n % 32]);
}

// TAG 0 fills the GPU, for the rate. TAG 1 is one warp, for the latency.
#define CHAIN(name, T, expression)                                   \
    template <int TAG> __global__ void name(T *out, T y, int n)      \
    {                                                                \
        T x = T(threadIdx.x + 1000);                                 \
        y += T(threadIdx.x % 2);                                     \
        for (int i = 0; i < n; i++) REPEAT(16) x = expression;       \
        if (x == T(12345)) *out = x;                                 \
    }
CHAIN(float_fma, float, x * y + y)
CHAIN(double_fma, double, x * y + y)
CHAIN(half_fma, __half, __hfma(x, y, x))
CHAIN(integer_multiply, int, x * x + y)
CHAIN(integer_logic, unsigned, x >> 3 ^ y ^ x)
CHAIN(long_multiply, int64_t, x * x + y)
CHAIN(float_maximum, float, fmaxf(-x, y) * y)
CHAIN(fast_sine, float, __sinf(x))
CHAIN(float_divide, float, y / x)
CHAIN(float_root, float, sqrtf(x) + y)
CHAIN(double_divide, double, y / x)
CHAIN(double_root, double, sqrt(x) + y)
CHAIN(integer_divide, int, 1000000 / x + y)
CHAIN(same_divisor, int, x % y + i)
CHAIN(long_divide, int64_t, 1000000 / x + y)
CHAIN(convert, float, float(int(x * y)))
CHAIN(shuffle, int, __shfl_xor_sync(~0u, x, y))
template <int TAG> __global__ void short_loop(float *out, int n)
{
    float x = threadIdx.x;
#pragma unroll 1
    for (int i = 0; i < n; i++) x = x * x + 1;
    KEEP(x);
}
__global__ void tensor(const __half *in, float *out, int n)
{
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, __half, row_major> a;
    fragment<matrix_b, 16, 16, 16, __half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> c;
    load_matrix_sync(a, in, 16);
    load_matrix_sync(b, in, 16);
    fill_fragment(c, 0);
    for (int i = 0; i < n; i++) mma_sync(c, a, b, c);
    KEEP(c.x[0] + c.x[7]);
}

#define BOTH(name, T, n)                                  \
    STEP("rate", name<0>, FULL, 256, (T *)b, T(3), n);    \
    STEP("latency", name<1>, 1, 32, (T *)b, T(3), 500)

int main()
{
    const int M = 1 << 20, FULL = 132 * 8;
    float *a = zeros<float>(64 * M), *b = zeros<float>(64 * M);
    int *zero = (int *)a, *counts = (int *)b;
    STEP("start", empty<0>, 1, 32);
    STEP("start", empty<32>, 1 << 17, 32);
    STEP("start", empty<256>, 1 << 16, 256);
    STEP("start", empty<1024>, 1 << 15, 1024);
    STEP("memory", read_wide<1>, M / 16 / 256, 256, (float4 *)a, b);
    STEP("memory", read_wide<16>, M / 256, 256, (float4 *)a, b);
    STEP("memory", read_wide<256>, 16 * M / 256, 256, (float4 *)a, b);
    STEP("memory", read_strided<1>, 16 * M / 256, 256, a, b);
    STEP("memory", read_strided<8>, 8 * M / 256, 256, a, b);
    STEP("memory", read_strided<16>, 4 * M / 256, 256, a, b);
    STEP("memory", read_strided<32>, 2 * M / 256, 256, a, b);
    STEP("memory", write_wide<16>, M / 256, 256, (float4 *)b);
    STEP("memory", write_wide<64>, 4 * M / 256, 256, (float4 *)b);
    STEP("memory", write_wide<256>, 16 * M / 256, 256, (float4 *)b);
    STEP("memory", write_strided<2>, 16 * M / 256, 256, b);
    STEP("memory", write_strided<8>, 8 * M / 256, 256, b);
    STEP("memory", write_strided<32>, 2 * M / 256, 256, b);
    STEP("memory", copy<4>, M / 256, 256, a, b);
    STEP("memory", copy<64>, 16 * M / 256, 256, a, b);
    STEP("memory", copy_wide, 8 * M / 256, 256, (float4 *)a, (float4 *)b);
    STEP("latency", copy_in_loop<1>, 1, 256, a, b, M);
    STEP("latency", copy_in_loop<132>, 132, 256, a, b, 8 * M);
    STEP("latency", read_in_loop<1>, 1, 256, a, b, M);
    STEP("latency", read_in_loop<132>, 132, 256, a, b, 8 * M);
    STEP("latency", read_counted<1>, 1, 256, a, b, 4096);
    STEP("latency", read_counted<32>, 32, 256, a, b, 1024);
    STEP("latency", read_own_run<1>, 1, 1, a, b, M / 16);
    STEP("latency", read_own_run<16>, 16, 256, a, b, 1024);
    STEP("memory", read_own_run<2>, 2048, 256, a, b, 16);
    STEP("memory", read_own_run<3>, FULL, 256, a, b, 64);
    STEP("l1", read_same_runs<0>, FULL / 4, 256, a, b, 2048);
    STEP("l1", read_same_stream<0>, FULL / 8, 1024, a, b, 4096);
    STEP("latency", write_own_run<1>, 1, 1, b, M / 16);
    STEP("latency", write_own_run<8>, 8, 256, b, 512);
    STEP("memory", write_own_run<2>, 2048, 256, b, 16);
    STEP("l2", read_random<14>, 2 * M / 256, 256, a, b);
    STEP("l2", read_random<20>, 2 * M / 256, 256, a, b);
    STEP("l2", read_random<23>, 2 * M / 256, 256, a, b);
    STEP("memory", read_random<26>, M / 256, 256, a, b);
    STEP("l2", write_random<20>, M / 256, 256, b);
    STEP("memory", write_random<26>, M / 256, 256, b);
    STEP("l2", reread<19>, 16384, 256, (float4 *)a, b);
    STEP("l2", reread<21>, 16384, 256, (float4 *)a, b);
    STEP("l2", rewrite, 8192, 256, b);
    STEP("l1", cached<0>, FULL, 256, a, b, 32);
    STEP("l1", cached<1>, FULL, 256, a, b, 32);
    STEP("l1", cached<4>, FULL, 256, a, b, 8);
    STEP("l1", cached<32>, FULL, 256, a, b, 4);
    STEP("l1", cached<33>, FULL, 256, a, b, 4);
    STEP("latency", chase<0>, 1, 32, zero, counts, 4096);
    STEP("latency", chase<1024>, 1, 32, zero, counts, 1024);
    STEP("latency", chase_in_l2, 1, 32, zero, counts, 8192);
    STEP("shared", shared_read<0>, FULL, 256, a, b, 32);
    STEP("shared", shared_read<1>, FULL, 256, a, b, 32);
    STEP("shared", shared_read<32>, FULL, 256, a, b, 4);
    STEP("shared", shared_neighbours<0>, FULL, 256, a, b, 32);
    STEP("shared", shared_neighbours<4>, FULL, 256, a, b, 32);
    STEP("latency", shared_chase, 1, 32, zero, counts, 500);
    STEP("latency", shared_update, 1, 32, zero, counts, 500);
    STEP("atomic", (shared_atomic<int, 0>), FULL, 256, zero, counts, 64);
    STEP("atomic", (shared_atomic<int, 2>), FULL, 256, zero, counts, 32);
    STEP("atomic", (shared_atomic<int, 256>), FULL, 256, zero, counts, 32);
    STEP("atomic", (shared_atomic<float, 0>), FULL, 256, a, b, 64);
    STEP("atomic", (shared_atomic<float, 2>), FULL, 256, a, b, 8);
    STEP("atomic", (shared_atomic<float, 256>), FULL, 256, a, b, 32);
    STEP("atomic", shared_count<2>, FULL, 256, zero, counts, 32);
    STEP("rate", barriers<0>, FULL, 256, 128);
    STEP("latency", barriers<256>, 1, 256, 1000);
    STEP("latency", barriers<1024>, 1, 1024, 1000);
    STEP("atomic", (atomic_random<float, 1>), 1024, 256, b);
    STEP("atomic", (atomic_random<int, 1>), 8192, 256, counts);
    STEP("atomic", (atomic_random<int, 2>), 1024, 256, counts);
    STEP("atomic", (atomic_random<int, 32>), 4096, 256, counts);
    STEP("atomic", (atomic_random<int, 256>), 4096, 256, counts);
    STEP("atomic", (atomic_random<float, 256>), 4096, 256, b);
    STEP("atomic", (atomic_random<int, 4096>), 8192, 256, counts);
    STEP("atomic", (atomic_random<int, M>), 16384, 256, counts);
    STEP("atomic", atomic_in_order<32>, 8192, 256, b);
    STEP("atomic", atomic_in_order<M>, 32768, 256, b);
    STEP("atomic", atomic_in_runs<8>, 8192, 256, b);
    STEP("atomic", atomic_in_runs<32>, 8192, 256, b);
    STEP("atomic", atomic_in_runs<256>, 8192, 256, b);
    STEP("atomic", atomic_in_runs<4096>, 8192, 256, b);
    STEP("constant", constant_read<1>, FULL, 256, b, 32);
    STEP("constant", constant_read<32>, FULL, 256, b, 4);
    STEP("local", local_array<1>, FULL, 256, b, 64);
    STEP("local", local_array<32>, FULL, 256, b, 64);
    BOTH(float_fma, float, 256);
    BOTH(double_fma, double, 128);
    BOTH(half_fma, __half, 64);
    BOTH(integer_multiply, int, 128);
    BOTH(integer_logic, unsigned, 64);
    BOTH(long_multiply, int64_t, 32);
    BOTH(float_maximum, float, 64);
    BOTH(fast_sine, float, 12);
    BOTH(float_divide, float, 16);
    BOTH(float_root, float, 16);
    BOTH(double_divide, double, 8);
    BOTH(double_root, double, 8);
    BOTH(integer_divide, int, 8);
    BOTH(same_divisor, int, 16);
    BOTH(long_divide, int64_t, 8);
    BOTH(convert, float, 16);
    BOTH(shuffle, int, 32);
    STEP("rate", short_loop<0>, FULL, 256, b, 1024);
    STEP("latency", short_loop<1>, 1, 32, b, 8192);
    STEP("rate", tensor, 132, 256, (__half *)a, b, 256);
    cudaDeviceReset();
}
