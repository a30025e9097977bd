// Jobs from a parallel-programming course, each written in several ways.
#include "steps.h"
#define LANE int(threadIdx.x % 32)
__device__ float warp_sum(float v) { for (int d = 16; d; d /= 2) v += __shfl_xor_sync(~0u, v, d); return v; }
__device__ float warp_max(float v) { for (int d = 16; d; d /= 2) v = fmaxf(v, __shfl_xor_sync(~0u, v, d)); return v; }

__global__ void histogram_global(const int *in, int *bins) { atomicAdd(&bins[in[INDEX]], 1); }
template <int TAG> __global__ void histogram_shared(const int *in, int *bins, int n)
{
    __shared__ int own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = INDEX; i < n; i += THREADS) atomicAdd(&own[in[i]], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__constant__ float taps[49];
template <bool CONSTANT> __global__ void blur(const float *in, const float *weights, float *out, int n)
{
    float sum = 0;
    for (int y = -3; y <= 3; y++)
        for (int x = -3; x <= 3; x++)
            if (ROW + y >= 0 && ROW + y < n && INDEX + x >= 0 && INDEX + x < n)
                sum += in[(ROW + y) * n + INDEX + x] * (CONSTANT ? taps : weights)[(y + 3) * 7 + x + 3];
    out[ROW * n + INDEX] = sum;
}
__global__ void blur_tiled(const float *in, float *out, int n)
{
    __shared__ float tile[22][22];
    for (int i = threadIdx.y * 16 + threadIdx.x; i < 22 * 22; i += 256) {
        int y = blockIdx.y * 16 + i / 22 - 3, x = blockIdx.x * 16 + i % 22 - 3;
        tile[i / 22][i % 22] = y >= 0 && y < n && x >= 0 && x < n ? in[y * n + x] : 0;
    }
    __syncthreads();
    float sum = 0;
    for (int y = 0; y < 7; y++)
        for (int x = 0; x < 7; x++) sum += tile[threadIdx.y + y][threadIdx.x + x] * taps[y * 7 + x];
    out[ROW * n + INDEX] = sum;
}

template <class T, bool ACROSS> __global__ void heat(const T *in, T *out, int n)
{
    int x = ACROSS ? ROW : INDEX, y = ACROSS ? INDEX : ROW, i = y * n + x;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[i] = (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]) * T(0.25);
}

struct Particle { float position[3], speed[3], mass, charge; };
__global__ void move_structs(Particle *p) { for (int k = 0; k < 3; k++) p[INDEX].position[k] += p[INDEX].speed[k]; }
__global__ void move_arrays(float *position, const float *speed) { for (int k = 0; k < 3; k++) position[k * THREADS + INDEX] += speed[k * THREADS + INDEX]; }

template <bool FAST> __device__ void pull(float4 me, float4 other, float3 &force)
{
    float x = other.x - me.x, y = other.y - me.y, z = other.z - me.z, square = x * x + y * y + z * z + 0.01f;
    float inverse = FAST ? rsqrtf(square) : 1 / sqrtf(square), scale = other.w * inverse * inverse * inverse;
    force.x += x * scale, force.y += y * scale, force.z += z * scale;
}
template <bool FAST> __global__ void bodies(const float4 *body, float3 *out, int n)
{
    float3 force = {};
    for (int j = 0; j < n; j++) pull<FAST>(body[INDEX], body[j], force);
    out[INDEX] = force;
}
__global__ void bodies_tiled(const float4 *body, float3 *out, int n)
{
    __shared__ float4 tile[128];
    float3 force = {};
    float4 me = body[INDEX];
    for (int start = 0; start < n; start += 128) {
        tile[threadIdx.x] = body[start + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < 128; j++) pull<true>(me, tile[j], force);
        __syncthreads();
    }
    out[INDEX] = force;
}

template <bool BY_COLUMNS> __global__ void gemv_thread(const float *a, const float *x, float *y, int n)
{
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[BY_COLUMNS ? k * n + INDEX : INDEX * n + k] * x[k];
    y[INDEX] = sum;
}
__global__ void gemv_warp(const float *a, const float *x, float *y, int n)
{
    float sum = 0;
    for (int k = LANE; k < n; k += 32) sum += a[INDEX / 32 * n + k] * x[k];
    sum = warp_sum(sum);
    if (LANE == 0) y[INDEX / 32] = sum;
}

__global__ void sparse_thread(const int *start, const int *column, const float *value, const float *x, float *y)
{
    float sum = 0;
    for (int k = start[INDEX]; k < start[INDEX + 1]; k++) sum += value[k] * x[column[k]];
    y[INDEX] = sum;
}
__global__ void sparse_warp(const int *start, const int *column, const float *value, const float *x, float *y)
{
    float sum = 0;
    for (int k = start[INDEX / 32] + LANE; k < start[INDEX / 32 + 1]; k += 32) sum += value[k] * x[column[k]];
    sum = warp_sum(sum);
    if (LANE == 0) y[INDEX / 32] = sum;
}
__global__ void sparse_padded(const int *column, const float *value, const float *x, float *y, int width)
{
    float sum = 0;
    for (int k = 0; k < width; k++) sum += value[k * THREADS + INDEX] * x[column[k * THREADS + INDEX]];
    y[INDEX] = sum;
}
__global__ void sparse_entries(const int *column, const float *value, const float *x, float *y) { atomicAdd(&y[INDEX / 64], value[INDEX] * x[column[INDEX]]); }

template <int TEAM> __global__ void softmax(const float *in, float *out, int n)
{
    int base = INDEX / TEAM * n, first = INDEX % TEAM;
    float most = -1e30f, sum = 0;
    for (int k = first; k < n; k += TEAM) most = fmaxf(most, in[base + k]);
    if (TEAM > 1) most = warp_max(most);
    for (int k = first; k < n; k += TEAM) sum += expf(in[base + k] - most);
    if (TEAM > 1) sum = warp_sum(sum);
    for (int k = first; k < n; k += TEAM) out[base + k] = expf(in[base + k] - most) / sum;
}

__global__ void scan_doubling(const int *in, int *out)
{
    __shared__ int s[256];
    int t = threadIdx.x;
    s[t] = in[INDEX];
    for (int d = 1; d < 256; d *= 2) {
        __syncthreads();
        int left = t >= d ? s[t - d] : 0;
        __syncthreads();
        s[t] += left;
    }
    out[INDEX] = s[t];
}
__global__ void scan_tree(const int *in, int *out)
{
    __shared__ int s[256];
    int t = threadIdx.x;
    s[t] = in[INDEX];
    for (int d = 1; d < 256; d *= 2) {
        __syncthreads();
        int i = (t + 1) * 2 * d - 1;
        if (i < 256) s[i] += s[i - d];
    }
    for (int d = 64; d; d /= 2) {
        __syncthreads();
        int i = (t + 1) * 2 * d - 1;
        if (i + d < 256) s[i + d] += s[i];
    }
    __syncthreads();
    out[INDEX] = s[t];
}
__global__ void scan_shuffles(const int *in, int *out)
{
    __shared__ int totals[8];
    int v = in[INDEX];
    for (int d = 1; d < 32; d *= 2) {
        int left = __shfl_up_sync(~0u, v, d);
        if (LANE >= d) v += left;
    }
    if (LANE == 31) totals[threadIdx.x / 32] = v;
    __syncthreads();
    for (int w = 0; w < threadIdx.x / 32; w++) v += totals[w];
    out[INDEX] = v;
}
__global__ void scan_one_thread(const int *in, int *out)
{
    __shared__ int s[256];
    s[threadIdx.x] = in[INDEX];
    __syncthreads();
    for (int i = 1; threadIdx.x == 0 && i < 256; i++) s[i] += s[i - 1];
    __syncthreads();
    out[INDEX] = s[threadIdx.x];
}

template <class T> __global__ void mandelbrot(int *out, int n)
{
    T cx = T(3) * INDEX / n - 2, cy = T(2) * ROW / n - 1, x = 0, y = 0;
    int steps = 0;
    for (; steps < 128 && x * x + y * y < 4; steps++) {
        T next = x * x - y * y + cx;
        y = 2 * x * y + cy, x = next;
    }
    out[ROW * n + INDEX] = steps;
}

template <int WAY> __global__ void waves(const float *in, float *out)
{
    float x = in[INDEX], sum = 0;
    for (int k = 1; k <= 8; k++)
        sum += WAY == 0 ? __sinf(k * x) * __expf(-x * k) : WAY == 1 ? sinf(k * x) * expf(-x * k)
             : WAY == 2 ? sinf(k * x) * powf(2.718f, -x * k) : float(sin(double(k * x)) * exp(double(-x * k)));
    out[INDEX] = sum;
}

template <int GROUP> __global__ void four_ways(const float *in, float *out, int n)
{
    float x = in[INDEX];
    switch (threadIdx.x / GROUP % 4) {
    case 0: for (int i = 0; i < n; i++) x = x * 0.5f + 1; break;
    case 1: for (int i = 0; i < n; i++) x = x * x * 0.1f; break;
    case 2: for (int i = 0; i < n; i++) x = fabsf(x - 0.3f) * 0.9f; break;
    default: for (int i = 0; i < n; i++) x = 1 - x * x;
    }
    out[INDEX] = x;
}

template <int TAG> __global__ void gather(const int *from, const float *in, float *out) { out[INDEX] = in[from[INDEX]]; }
__global__ void scatter(const int *to, const float *in, float *out) { out[to[INDEX]] = in[INDEX]; }

__global__ void keep_by_atomic(const int *in, int *out, int *count) { if (in[INDEX] < 128) out[atomicAdd(count, 1) % THREADS] = in[INDEX]; }
__global__ void keep_by_block(const int *in, int *out, int *count)
{
    __shared__ int kept, start;
    if (threadIdx.x == 0) kept = 0;
    __syncthreads();
    int v = in[INDEX], at = v < 128 ? atomicAdd(&kept, 1) : -1;
    __syncthreads();
    if (threadIdx.x == 0) start = atomicAdd(count, kept);
    __syncthreads();
    if (at >= 0) out[(start + at) % THREADS] = v;
}

template <bool SHARED> __global__ void bitonic(const int *in, int *out)
{
    __shared__ int tile[256];
    int *s = SHARED ? tile : out + blockIdx.x * 256, t = threadIdx.x;
    s[t] = in[INDEX];
    for (int size = 2; size <= blockDim.x; size *= 2)
        for (int d = size / 2; d; d /= 2) {
            __syncthreads();
            if ((t ^ d) > t) {
                int a = s[t], b = s[t ^ d];
                if ((a > b) == !(t & size)) s[t] = b, s[t ^ d] = a;
            }
        }
    __syncthreads();
    if (SHARED) out[INDEX] = s[t];
}
__global__ void sort_by_rank(const int *in, int *out)
{
    __shared__ int s[256];
    int v = s[threadIdx.x] = in[INDEX], rank = 0;
    __syncthreads();
    for (int i = 0; i < 256; i++) rank += s[i] < v || (s[i] == v && i < threadIdx.x);
    out[blockIdx.x * 256 + rank] = v;
}

__global__ void grey_bytes(const unsigned char *rgb, unsigned char *out) { out[INDEX] = 0.3f * rgb[3 * INDEX] + 0.6f * rgb[3 * INDEX + 1] + 0.1f * rgb[3 * INDEX + 2]; }
__global__ void grey_doubles(const unsigned char *rgb, unsigned char *out) { out[INDEX] = 0.3 * rgb[3 * INDEX] + 0.6 * rgb[3 * INDEX + 1] + 0.1 * rgb[3 * INDEX + 2]; }
__global__ void grey_words(const uchar4 *rgb, uchar4 *out)
{
    uchar4 a = rgb[3 * INDEX], b = rgb[3 * INDEX + 1], c = rgb[3 * INDEX + 2];
    auto grey = [](int r, int g, int b) { return (unsigned char)((77 * r + 153 * g + 26 * b) >> 8); };
    out[INDEX] = {grey(a.x, a.y, a.z), grey(a.w, b.x, b.y), grey(b.z, b.w, c.x), grey(c.y, c.z, c.w)};
}

template <int TAG> __global__ void search(const int *sorted, const int *keys, int *out, int n)
{
    int low = 0, key = keys[INDEX];
    for (int high = n; low < high;) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key) low = middle + 1; else high = middle;
    }
    out[INDEX] = low;
}

template <int WAY> __global__ void darts(float *hits, int n)
{
    unsigned state = noise(INDEX + 1);
    float own = 0;
    for (int i = 0; i < n; i++) {
        float x = (state = state * 1664525 + 1013904223) / 4294967296.0f, y = (state = state * 1664525 + 1013904223) / 4294967296.0f;
        if (WAY == 0 && x * x + y * y < 1) atomicAdd(hits + INDEX, 1);
        own += x * x + y * y < 1;
    }
    if (WAY == 2) own = warp_sum(own);
    if (WAY == 1 || (WAY == 2 && LANE == 0)) atomicAdd(hits, own);
}

template <class T> __global__ void divisors(const int *in, int *out)
{
    T a = in[INDEX] + 1, b = INDEX + 1;
    while (b) { T rest = a % b; a = b, b = rest; }
    out[INDEX] = a;
}

template <bool BY_COLUMNS> __global__ void nearest(const float *points, const float *centres, int *out, int count, int dimensions)
{
    float least = 1e30f;
    int best = 0;
    for (int c = 0; c < count; c++) {
        float sum = 0;
        for (int d = 0; d < dimensions; d++) {
            float gap = points[BY_COLUMNS ? d * THREADS + INDEX : INDEX * dimensions + d] - centres[c * dimensions + d];
            sum += gap * gap;
        }
        if (sum < least) least = sum, best = c;
    }
    out[INDEX] = best;
}

template <int TAG> __global__ void polynomial(const float *in, float *out, int n)
{
    for (int i = INDEX; i < n; i += THREADS) {
        float x = in[i], sum = 0;
        for (int k = 0; k < 32; k++) sum = sum * x + taps[k];
        out[i] = sum;
    }
}

int main()
{
    const int M = 1 << 20;
    float *a = fractions(16 * M), *b = fractions(M), *out = zeros<float>(16 * M);
    int *bytes = integers(4 * M, 256), *anywhere = integers(4 * M, 4 * M), *columns = integers(4 * M, 65536), *result = (int *)out;
    int *in_order = array<int>(4 * M, [](unsigned i) { return i; }), *starts = array<int>(65537, [](unsigned i) { return i * 64; });
    int *count = zeros<int>(1);
    dim3 square(16, 16), wide(32, 8);
    STEP("histogram", histogram_global, 4 * M / 256, 256, bytes, result);
    STEP("histogram", histogram_shared<0>, 4 * M / 256, 256, bytes, result, 4 * M);
    STEP("histogram", histogram_shared<1>, 512, 256, bytes, result, 4 * M);
    STEP("histogram", histogram_shared<2>, 16, 256, bytes, result, 4 * M);
    STEP("convolution", blur<false>, dim3(96, 96), square, a, b, out, 1536);
    STEP("convolution", blur<true>, dim3(96, 96), square, a, b, out, 1536);
    STEP("convolution", blur_tiled, dim3(96, 96), square, a, out, 1536);
    STEP("stencil", (heat<float, false>), dim3(64, 256), wide, a, out, 2048);
    STEP("stencil", (heat<float, true>), dim3(64, 256), wide, a, out, 2048);
    STEP("stencil", (heat<double, false>), dim3(64, 256), wide, (double *)a, (double *)out, 2048);
    STEP("particles", move_structs, 2 * M / 256, 256, (Particle *)out);
    STEP("particles", move_arrays, 2 * M / 256, 256, out, a);
    STEP("n-body", bodies<false>, 32, 128, (float4 *)a, (float3 *)out, 4096);
    STEP("n-body", bodies<true>, 32, 128, (float4 *)a, (float3 *)out, 4096);
    STEP("n-body", bodies_tiled, 32, 128, (float4 *)a, (float3 *)out, 4096);
    STEP("matrix-vector", gemv_thread<false>, 16, 256, a, b, out, 4096);
    STEP("matrix-vector", gemv_thread<true>, 16, 256, a, b, out, 4096);
    STEP("matrix-vector", gemv_warp, 512, 256, a, b, out, 4096);
    STEP("sparse", sparse_thread, 256, 256, starts, columns, a, b, out);
    STEP("sparse", sparse_warp, 8192, 256, starts, columns, a, b, out);
    STEP("sparse", sparse_padded, 256, 256, columns, a, b, out, 64);
    STEP("sparse", sparse_entries, 4 * M / 256, 256, columns, a, b, out);
    STEP("softmax", softmax<1>, 32, 256, a, out, 512);
    STEP("softmax", softmax<32>, 1024, 256, a, out, 512);
    STEP("scan", scan_doubling, 4 * M / 256, 256, bytes, result);
    STEP("scan", scan_tree, 4 * M / 256, 256, bytes, result);
    STEP("scan", scan_shuffles, 4 * M / 256, 256, bytes, result);
    STEP("scan", scan_one_thread, 4 * M / 256, 256, bytes, result);
    STEP("mandelbrot", mandelbrot<float>, dim3(96, 96), square, result, 1536);
    STEP("mandelbrot", mandelbrot<double>, dim3(96, 96), square, result, 1536);
    STEP("functions", waves<0>, M / 256, 256, a, out);
    STEP("functions", waves<1>, M / 256, 256, a, out);
    STEP("functions", waves<2>, M / 256, 256, a, out);
    STEP("functions", waves<3>, M / 256, 256, a, out);
    STEP("divergence", four_ways<1>, M / 256, 256, a, out, 128);
    STEP("divergence", four_ways<32>, M / 256, 256, a, out, 128);
    STEP("permute", gather<0>, 4 * M / 256, 256, in_order, a, out);
    STEP("permute", gather<1>, 4 * M / 256, 256, anywhere, a, out);
    STEP("permute", scatter, 4 * M / 256, 256, anywhere, a, out);
    STEP("compaction", keep_by_atomic, 4 * M / 256, 256, bytes, result, count);
    STEP("compaction", keep_by_block, 4 * M / 256, 256, bytes, result, count);
    STEP("sort", bitonic<false>, M / 256, 256, anywhere, result);
    STEP("sort", bitonic<true>, M / 256, 256, anywhere, result);
    STEP("sort", sort_by_rank, M / 256, 256, anywhere, result);
    STEP("grey", grey_bytes, 8 * M / 256, 256, (unsigned char *)a, (unsigned char *)out);
    STEP("grey", grey_doubles, 8 * M / 256, 256, (unsigned char *)a, (unsigned char *)out);
    STEP("grey", grey_words, 2 * M / 256, 256, (uchar4 *)a, (uchar4 *)out);
    STEP("search", search<0>, M / 256, 256, in_order, in_order, result, 4 * M);
    STEP("search", search<1>, M / 256, 256, in_order, anywhere, result, 4 * M);
    STEP("monte-carlo", darts<0>, 1024, 256, out, 64);
    STEP("monte-carlo", darts<1>, 1024, 256, out, 64);
    STEP("monte-carlo", darts<2>, 1024, 256, out, 64);
    STEP("divisors", divisors<unsigned>, 2 * M / 256, 256, anywhere, result);
    STEP("divisors", divisors<long long>, 2 * M / 256, 256, anywhere, result);
    STEP("k-means", nearest<false>, 512, 256, a, b, result, 8, 32);
    STEP("k-means", nearest<true>, 512, 256, a, b, result, 8, 32);
    STEP("polynomial", polynomial<0>, 4 * M / 256, 256, a, out, 4 * M);
    STEP("polynomial", polynomial<1>, 4 * M / 32, 32, a, out, 4 * M);
    STEP("polynomial", polynomial<2>, 132, 64, a, out, 4 * M);
    STEP("polynomial", polynomial<3>, 4, 1024, a, out, 4 * M);
    cudaDeviceReset();
}
