// Small applications, each written in several ways. These test the estimate, so fit no constant to them.
#include "steps.h"
#include <cuda_fp16.h>
#define LANE int(threadIdx.x % 32)
__device__ float warp_sum(float v) { for (int d = 16; d; d /= 2) v += __shfl_xor_sync(~0u, v, d); return v; }

template <int TEAM> __global__ void normalise(const float *in, float *out, int n)
{
    int base = INDEX / TEAM * n, first = INDEX % TEAM;
    float sum = 0, squares = 0;
    for (int k = first; k < n; k += TEAM) sum += in[base + k], squares += in[base + k] * in[base + k];
    if (TEAM > 1) sum = warp_sum(sum), squares = warp_sum(squares);
    float mean = sum / n, scale = rsqrtf(squares / n - mean * mean + 1e-5f);
    for (int k = first; k < n; k += TEAM) out[base + k] = (in[base + k] - mean) * scale;
}
__global__ void normalise_block(const float *in, float *out)
{
    __shared__ float sums[1024], squares[1024];
    int t = threadIdx.x;
    float v = sums[t] = in[INDEX];
    squares[t] = v * v;
    for (int d = blockDim.x / 2; __syncthreads(), d; d /= 2)
        if (t < d) sums[t] += sums[t + d], squares[t] += squares[t + d];
    float mean = sums[0] / blockDim.x;
    out[INDEX] = (v - mean) * rsqrtf(squares[0] / blockDim.x - mean * mean + 1e-5f);
}

__global__ void columns_thread(const float *in, float *out, int n) { for (int y = 0; y < n; y++) out[INDEX] += in[y * n + INDEX]; }
__global__ void columns_warp(const float *in, float *out, int n)
{
    float sum = 0;
    for (int y = LANE; y < n; y += 32) sum += in[y * n + INDEX / 32];
    sum = warp_sum(sum);
    if (LANE == 0) out[INDEX / 32] = sum;
}
__global__ void columns_strips(const float *in, float *out, int n)
{
    float sum = 0;
    for (int y = 0; y < 32; y++) sum += in[(blockIdx.y * 32 + y) * n + INDEX];
    atomicAdd(&out[INDEX], sum);
}

template <bool ACROSS> __global__ void volume(const float *in, float *out, int n)
{
    int x = ACROSS ? blockIdx.z : INDEX, z = ACROSS ? INDEX : blockIdx.z, i = (z * n + ROW) * n + x;
    if (min(x, min(ROW, z)) > 0 && max(x, max(ROW, z)) < n - 1)
        out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n] - 6 * in[i];
}
__global__ void volume_marching(const float *in, float *out, int n)
{
    if (min(INDEX, ROW) == 0 || max(INDEX, ROW) == n - 1) return;
    int i = ROW * n + INDEX;
    float below = in[i], here = in[i + n * n];
    for (int z = 1; z < n - 1; z++) {
        i += n * n;
        float above = in[i + n * n];
        out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + below + above - 6 * here;
        below = here, here = above;
    }
}

template <class T, bool MASKED> __global__ void life(const T *in, T *out, int n)
{
    int around = 0;
    for (int y = ROW + n - 1; y <= ROW + n + 1; y++)
        for (int x = INDEX + n - 1; x <= INDEX + n + 1; x++)
            around += in[MASKED ? (y & n - 1) * n + (x & n - 1) : y % n * n + x % n] & 1;
    out[ROW * n + INDEX] = around == 3 || (around == 4 && in[ROW * n + INDEX] & 1);
}

template <class T> __global__ void options(const float *in, float *out)
{
    T price = 5 + 25 * in[INDEX], strike = 1 + 99 * in[THREADS + INDEX], years = 1 + 9 * in[2 * THREADS + INDEX];
    T spread = T(0.3) * sqrt(years), d = (log(price / strike) + T(0.065) * years) / spread;
    out[INDEX] = price * normcdf(d) - strike * exp(T(-0.02) * years) * normcdf(d - spread);
}

template <int EACH> __global__ void matches(const unsigned char *text, const unsigned char *word, int *count, int length)
{
    for (int at = INDEX * EACH; at < (INDEX + 1) * EACH; at++) {
        int k = 0;
        while (k < length && (text[at + k] & 3) == (word[k] & 3)) k++;
        if (k == length) atomicAdd(count, 1);
    }
}

__global__ void paths_in_place(const int *a, int *out, int n)
{
    for (int k = 0; k < n; k++) out[ROW * n + INDEX] = min(out[ROW * n + INDEX], a[ROW * n + k] + a[k * n + INDEX]);
}
__global__ void paths_register(const int *a, int *out, int n)
{
    int best = 1 << 30;
    for (int k = 0; k < n; k++) best = min(best, a[ROW * n + k] + a[k * n + INDEX]);
    out[ROW * n + INDEX] = best;
}
__global__ void paths_tiled_across(const int *a, int *out, int n)
{
    __shared__ int left[32][32], right[32][32];
    int best = 1 << 30, x = threadIdx.x, y = threadIdx.y;
    for (int start = 0; start < n; start += 32) {
        left[y][x] = a[ROW * n + start + x], right[x][y] = a[(start + y) * n + INDEX];
        __syncthreads();
        for (int k = 0; k < 32; k++) best = min(best, left[y][k] + right[x][k]);
        __syncthreads();
    }
    out[ROW * n + INDEX] = best;
}

template <int WAY> __global__ void fourier(const float *in, const float2 *table, float2 *out, int n)
{
    int k = threadIdx.x;
    float2 sum = {}, turn = {1, 0}, by = table[k];
    for (int t = 0; t < n; t++) {
        if (WAY == 0) sincosf(6.2831853f * (k * t & n - 1) / n, &turn.y, &turn.x);
        if (WAY == 1) turn = table[k * t & n - 1];
        if (WAY == 2) turn = {turn.x * by.x - turn.y * by.y, turn.x * by.y + turn.y * by.x};
        sum.x += in[blockIdx.x * n + t] * turn.x, sum.y += in[blockIdx.x * n + t] * turn.y;
    }
    out[INDEX] = sum;
}

template <bool NETWORK> __global__ void median(const float *in, float *out, int n)
{
    float v[9];
    for (int k = 0; k < 9; k++) v[k] = in[(ROW + k / 3) * n + INDEX + k % 3];
    for (int i = 1; i < 9; i++)
        for (int j = i; j > 0 && (NETWORK || v[j - 1] > v[j]); j--) {
            float low = fminf(v[j - 1], v[j]);
            v[j] = fmaxf(v[j - 1], v[j]), v[j - 1] = low;
        }
    out[ROW * n + INDEX] = v[4];
}

template <bool CHANNEL_IN_LANE> __global__ void pool(const float *in, float *out, int channels, int n)
{
    int c = CHANNEL_IN_LANE ? INDEX % channels : INDEX / (n * n), at = CHANNEL_IN_LANE ? INDEX / channels : INDEX % (n * n);
    const float *p = in + (c * 2 * n + at / n * 2) * 2 * n + at % n * 2;
    out[c * n * n + at] = fmaxf(fmaxf(p[0], p[1]), fmaxf(p[2 * n], p[2 * n + 1]));
}

template <class T, int TEAM> __global__ void embed(const int *word, const T *table, T *out, int width)
{
    for (int k = INDEX % TEAM; k < width; k += TEAM) out[INDEX / TEAM * width + k] = table[word[INDEX / TEAM] * width + k];
}

template <int WAY> __global__ void largest(const int *in, unsigned long long *best, int n)
{
    unsigned long long own = 0;
    for (int i = INDEX; i < n; i += THREADS) own = max(own, (unsigned long long)in[i] << 32 | i);
    for (int d = 16; WAY > 0 && d; d /= 2) own = max(own, __shfl_xor_sync(~0u, own, d));
    if (WAY == 0 || LANE == 0) atomicMax(best, own);
}

template <bool DOWN> __global__ void integral(const float *in, float *out, int n)
{
    float sum = 0;
    for (int k = 0; k < n; k++) out[DOWN ? k * n + INDEX : INDEX * n + k] = sum += in[DOWN ? k * n + INDEX : INDEX * n + k];
}
__global__ void integral_warp(const float *in, float *out, int n)
{
    float carry = 0;
    for (int k = LANE; k < n; k += 32) {
        float v = in[INDEX / 32 * n + k];
        for (int d = 1; d < 32; d *= 2) {
            float left = __shfl_up_sync(~0u, v, d);
            if (LANE >= d) v += left;
        }
        out[INDEX / 32 * n + k] = carry + v;
        carry += __shfl_sync(~0u, v, 31);
    }
}

template <bool SKIPS> __global__ void collatz(int *out)
{
    int steps = 0;
    for (unsigned long long v = INDEX + 1; v > 1; steps++) {
        int twos = __ffsll(v) - 1;
        if (v & 1) v = 3 * v + 1;
        else if (SKIPS) v >>= twos, steps += twos - 1;
        else v /= 2;
    }
    out[INDEX] = steps;
}

template <int BITS> __global__ void look_up(const int *slots, const int *keys, int *out)
{
    unsigned at = noise(keys[INDEX]);
    while (slots[at % (1 << BITS)] % 4 != 0) at++;
    out[INDEX] = at;
}

__global__ void rank_pull(const int *edge, const float *rank, float *out, int degree)
{
    float sum = 0;
    for (int k = 0; k < degree; k++) sum += rank[edge[k * THREADS + INDEX]];
    out[INDEX] = sum;
}
template <int HUBS> __global__ void rank_push(const int *edge, const float *rank, float *out, int degree)
{
    for (int k = 0; k < degree; k++) atomicAdd(&out[edge[k * THREADS + INDEX] % HUBS], rank[INDEX]);
}

template <int DEGREES> __global__ void rotate(const float *in, float *out, int n, float cosine, float sine)
{
    float u = INDEX - n / 2, v = ROW - n / 2, x = u * cosine - v * sine + n / 2, y = u * sine + v * cosine + n / 2;
    if (fminf(x, y) < 0 || fmaxf(x, y) >= n - 1) return;
    const float *p = in + int(y) * n + int(x);
    x -= floorf(x), y -= floorf(y);
    out[ROW * n + INDEX] = (p[0] * (1 - x) + p[1] * x) * (1 - y) + (p[n] * (1 - x) + p[n + 1] * x) * y;
}

template <bool WHOLE> __global__ void small_products(const float *a, const float *b, float *out)
{
    int base = (WHOLE ? INDEX : INDEX / 16) * 16;
    for (int e = WHOLE ? 0 : INDEX % 16, end = WHOLE ? 16 : e + 1; e < end; e++) {
        float sum = 0;
        for (int k = 0; k < 4; k++) sum += a[base + e / 4 * 4 + k] * b[base + k * 4 + e % 4];
        out[base + e] = sum;
    }
}

template <bool INTERLEAVED> __global__ void tridiagonal(const float *right, float *out, int n)
{
    int first = INTERLEAVED ? INDEX : INDEX * n, stride = INTERLEAVED ? THREADS : 1;
    float pivot = 4, value = 0;
    for (int k = 0; k < n; k++) {
        out[first + k * stride] = value = (right[first + k * stride] - value) / pivot;
        pivot = 4 - 1 / pivot;
    }
    for (int k = n - 2; k >= 0; k--) value = out[first + k * stride] -= value / pivot;
}

__constant__ float4 charges[256];
template <bool CONSTANT, int EACH> __global__ void potential(const float4 *atoms, float *out, int n)
{
    float sum[EACH] = {};
    for (int k = 0; k < n; k++) {
        float4 atom = (CONSTANT ? charges : atoms)[k];
        float y = ROW - atom.y, rest = y * y + atom.z * atom.z + 1;
        for (int e = 0; e < EACH; e++) {
            float x = INDEX + e * THREADS - atom.x;
            sum[e] += atom.w * rsqrtf(x * x + rest);
        }
    }
    for (int e = 0; e < EACH; e++) out[(ROW * EACH + e) * THREADS + INDEX] = sum[e];
}

template <bool BY_LOOP> __global__ void hamming(const int *in, const int *probes, int *out, int n)
{
    int sum = 0;
    for (int k = 0; k < n; k++) {
        unsigned differs = in[INDEX] ^ probes[k];
        if (BY_LOOP) for (; differs; differs >>= 1) sum += differs & 1;
        else sum += __popc(differs);
    }
    out[INDEX] = sum;
}

__constant__ int constant_box[256];
template <int WHERE> __global__ void substitute(const int *in, const int *box, int *out)
{
    __shared__ int shared_box[256];
    if (WHERE == 2) shared_box[threadIdx.x] = box[threadIdx.x], __syncthreads();
    unsigned v = in[INDEX];
    for (int round = 0; round < 16; round++) v = (v >> 8 | v << 24) * 5 ^ (WHERE == 0 ? constant_box : WHERE == 1 ? box : shared_box)[v & 255];
    out[INDEX] = v;
}

template <int WAY> __global__ void reorder(const float *in, float *out, int bits)
{
    int reversed = __brev(INDEX) >> 32 - bits;
    out[WAY == 2 ? reversed : INDEX] = in[WAY == 0 ? THREADS - 1 - INDEX : WAY == 1 ? reversed : INDEX];
}

template <bool EARLY> __global__ void rays(const float4 *spheres, float *out, int n, int count)
{
    float depth = 0;
    for (int k = 0; k < count; k++) {
        float4 s = spheres[k];
        float x = float(INDEX) / n - s.x, y = float(ROW) / n - s.y, inside = s.w * s.w / 100 - x * x - y * y;
        if (!EARLY) depth = fmaxf(depth, (inside > 0) * (s.z + sqrtf(fabsf(inside)) / s.w));
        else if (inside > 0) depth = fmaxf(depth, s.z + sqrtf(inside) / s.w);
    }
    out[ROW * n + INDEX] = depth;
}

template <class T, int EACH> __global__ void gelu(const T *in, T *out)
{
    for (int e = 0; e < EACH; e++) {
        float x = in[e * THREADS + INDEX];
        out[e * THREADS + INDEX] = x / 2 * (1 + tanhf(0.7978846f * (x + 0.044715f * x * x * x)));
    }
}

template <int STRIDE> __global__ void primes(int *out)
{
    int v = 2 * INDEX + 3, by = 3;
    while (by * by <= v && v % by) by += STRIDE;
    out[INDEX] = by * by > v;
}
__global__ void sieve(char *crossed, int n) { for (int by = INDEX + 2, v = by * by; v < n; v += by) crossed[v] = 1; }

int main()
{
    const int M = 1 << 20;
    float *a = fractions(8 * M), *b = fractions(4 * M), *out = zeros<float>(8 * M);
    int *any = integers(4 * M, 1 << 30), *nodes = integers(2 * M, M / 8), *words = integers(16384, 16384), *result = (int *)out;
    unsigned char *text = array<unsigned char>(8 * M, [](unsigned i) { return noise(i); });
    float2 *turns = array<float2>(256, [](unsigned i) { return float2{cosf(i * 0.0245437f), sinf(i * 0.0245437f)}; });
    auto *best = zeros<unsigned long long>(1);
    cudaMemcpyToSymbol(charges, a, sizeof charges, 0, cudaMemcpyDeviceToDevice);
    cudaMemcpyToSymbol(constant_box, any, sizeof constant_box, 0, cudaMemcpyDeviceToDevice);
    dim3 square(16, 16), wide(32, 8);
    STEP("layer-norm", normalise<1>, 32, 128, a, out, 1024);
    STEP("layer-norm", normalise<32>, 512, 256, a, out, 1024);
    STEP("layer-norm", normalise_block, 4096, 1024, a, out);
    STEP("column-sums", columns_thread, 8, 256, a, out, 2048);
    STEP("column-sums", columns_warp, 256, 256, a, out, 2048);
    STEP("column-sums", columns_strips, dim3(8, 64), 256, a, out, 2048);
    STEP("volume", volume<false>, dim3(5, 20, 160), wide, a, out, 160);
    STEP("volume", volume<true>, dim3(5, 20, 160), wide, a, out, 160);
    STEP("volume", volume_marching, dim3(5, 20), wide, a, out, 160);
    STEP("life", (life<int, false>), dim3(128, 128), square, any, result, 2048);
    STEP("life", (life<int, true>), dim3(128, 128), square, any, result, 2048);
    STEP("life", (life<unsigned char, true>), dim3(64, 256), wide, text, (unsigned char *)out, 2048);
    STEP("options", options<float>, 2 * M / 256, 256, a, out);
    STEP("options", options<double>, 2 * M / 256, 256, a, out);
    STEP("text-search", matches<1>, 4 * M / 256, 256, text, text, result, 6);
    STEP("text-search", matches<16>, 4 * M / 256 / 16, 256, text, text, result, 6);
    STEP("text-search", matches<1024>, 4 * M / 256 / 1024, 256, text, text, result, 6);
    STEP("shortest-paths", paths_in_place, dim3(24, 24), square, nodes, result, 384);
    STEP("shortest-paths", paths_register, dim3(24, 24), square, nodes, result, 384);
    STEP("shortest-paths", paths_tiled_across, dim3(12, 12), dim3(32, 32), nodes, result, 384);
    STEP("fourier", fourier<0>, 264, 256, a, turns, (float2 *)out, 256);
    STEP("fourier", fourier<1>, 264, 256, a, turns, (float2 *)out, 256);
    STEP("fourier", fourier<2>, 264, 256, a, turns, (float2 *)out, 256);
    STEP("median", median<false>, dim3(48, 192), wide, a, out, 1536);
    STEP("median", median<true>, dim3(48, 192), wide, a, out, 1536);
    STEP("pooling", pool<false>, 2 * M / 256, 256, a, out, 128, 128);
    STEP("pooling", pool<true>, 2 * M / 256, 256, a, out, 128, 128);
    STEP("embedding", (embed<float, 1>), 64, 256, words, a, out, 256);
    STEP("embedding", (embed<float, 32>), 2048, 256, words, a, out, 256);
    STEP("embedding", (embed<float4, 32>), 2048, 256, words, (float4 *)a, (float4 *)out, 64);
    STEP("arg-max", largest<0>, M / 256, 256, any, best, 4 * M);
    STEP("arg-max", largest<1>, M / 256, 256, any, best, 4 * M);
    STEP("arg-max", largest<2>, 264, 256, any, best, 4 * M);
    STEP("integral-image", integral<false>, 16, 128, a, out, 2048);
    STEP("integral-image", integral<true>, 16, 128, a, out, 2048);
    STEP("integral-image", integral_warp, 512, 128, a, out, 2048);
    STEP("collatz", collatz<false>, 1024, 256, result);
    STEP("collatz", collatz<true>, 1024, 256, result);
    STEP("hash-table", look_up<12>, 2 * M / 256, 256, any, any, result);
    STEP("hash-table", look_up<22>, 2 * M / 256, 256, any, any, result);
    STEP("page-rank", rank_pull, M / 8 / 256, 256, nodes, a, out, 16);
    STEP("page-rank", rank_push<M / 8>, M / 8 / 256, 256, nodes, a, out, 16);
    STEP("page-rank", rank_push<1024>, M / 8 / 256, 256, nodes, a, out, 16);
    STEP("rotation", rotate<0>, dim3(64, 256), wide, a, out, 2048, 1, 0);
    STEP("rotation", rotate<30>, dim3(64, 256), wide, a, out, 2048, 0.866f, 0.5f);
    STEP("rotation", rotate<90>, dim3(8, 2048), 256, a, out, 2048, 0, 1);
    STEP("small-products", small_products<true>, M / 4 / 256, 256, a, b, out);
    STEP("small-products", small_products<false>, 4 * M / 256, 256, a, b, out);
    STEP("tridiagonal", tridiagonal<false>, 256, 128, a, out, 64);
    STEP("tridiagonal", tridiagonal<true>, 256, 128, a, out, 64);
    STEP("potential", (potential<false, 1>), dim3(32, 32), square, (float4 *)a, out, 256);
    STEP("potential", (potential<true, 1>), dim3(32, 32), square, (float4 *)a, out, 256);
    STEP("potential", (potential<true, 4>), dim3(8, 32), square, (float4 *)a, out, 256);
    STEP("hamming", hamming<true>, 1024, 256, any, any, result, 16);
    STEP("hamming", hamming<false>, 1024, 256, any, any, result, 16);
    STEP("substitution", substitute<0>, M / 256, 256, any, any, result);
    STEP("substitution", substitute<1>, M / 256, 256, any, any, result);
    STEP("substitution", substitute<2>, M / 256, 256, any, any, result);
    STEP("reordering", reorder<0>, 4 * M / 256, 256, a, out, 22);
    STEP("reordering", reorder<1>, 4 * M / 256, 256, a, out, 22);
    STEP("reordering", reorder<2>, 4 * M / 256, 256, a, out, 22);
    STEP("rays", rays<false>, dim3(48, 48), square, (float4 *)a, out, 768, 32);
    STEP("rays", rays<true>, dim3(48, 48), square, (float4 *)a, out, 768, 32);
    STEP("gelu", (gelu<float, 1>), 4 * M / 256, 256, a, out);
    STEP("gelu", (gelu<__half, 8>), M / 2 / 256, 256, (__half *)text, (__half *)out);
    STEP("primes", primes<1>, 512, 256, result);
    STEP("primes", primes<2>, 512, 256, result);
    STEP("primes", sieve, 2, 256, (char *)out, M / 4);
    cudaDeviceReset();
}
