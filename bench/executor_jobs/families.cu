// Usage: families NAME ROUNDS, or with no arguments lists the names. Each kernel is a loop round one family of
// instructions, so that what the family costs can be set against the work that it is charged.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vector>

using namespace nvcuda;

const int BLOCKS = 8, THREADS = 256, WORDS = 1 << 16;

struct data {
    float *in, *out, *unset;
    cudaTextureObject_t nearest, filtered, bytes;
    cudaSurfaceObject_t surface;
    int rounds, one;
};

struct family {
    const char *name;
    void (*kernel)(data);
};

static std::vector<family> families;
__constant__ float table[256];

// The statements may use the round `i`, the thread `t`, and these variables, which all reach the result.
#define FAMILY(name, ...)                                                                          \
    __global__ void name##_kernel(data d)                                                          \
    {                                                                                              \
        __shared__ __align__(32) float s[2048];                                                    \
        int t = threadIdx.x;                                                                       \
        for (int i = t; i < 2048; i += THREADS)                                                    \
            s[i] = i;                                                                              \
        __syncthreads();                                                                           \
        float x = d.in[t] + 1.5f, *mine = d.out + blockIdx.x * 4096;                               \
        double y = x;                                                                              \
        unsigned u = t * 2654435761u + d.one;                                                      \
        unsigned long long w = u * 0x9e3779b97f4a7c15;                                             \
        _Pragma("unroll 4") for (int i = 0; i < d.rounds; i++) { __VA_ARGS__; }                    \
        __syncthreads();                                                                           \
        mine[t] = x + y + u + w + s[t];                                                            \
    }                                                                                              \
    static int name##_listed = (families.push_back({#name, name##_kernel}), 0);

__device__ __noinline__ float called(float x, int i) { return x * .5f + i; }

template <typename In, typename Sum, int K> __device__ float product(const void *from)
{
    wmma::fragment<wmma::matrix_a, 16, 16, K, In, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, K, In, wmma::row_major> b;
    wmma::fragment<wmma::accumulator, 16, 16, K, Sum> sum;
    wmma::fill_fragment(sum, 0);
    wmma::load_matrix_sync(a, (const In *)from, 16);
    wmma::load_matrix_sync(b, (const In *)from, 16);
    wmma::mma_sync(sum, a, b, sum);
    return (float)sum.x[0];
}

FAMILY(integers, u = u * 3 + (u >> 7) ^ i)
FAMILY(wide_integers, w = w * 3 + (w >> 7) ^ i)
FAMILY(division, u += u / (i + 3) + u % (i + 7))
FAMILY(wide_division, w += w / (i + 3) + w % (i + 7))
FAMILY(wide_high_product, w += __umul64hi(w, w))
FAMILY(carries, w += (unsigned long long)(((unsigned __int128)w * w + i) >> 61))
FAMILY(bits, u += __brev(u) + __ffs(u) + __popc(u) + __clz(u))
FAMILY(wide_bits, w += __popcll(w) + __clzll(w) + __ffsll(w))
FAMILY(bytes, u += __dp4a(u, u, u) + __sad(u, i, u) + __mul24(u, i))
FAMILY(video, u += __vabsdiffu4(u, i) + __vadd2(u, i))
FAMILY(floats, x = x * .5f + i)
FAMILY(doubles, y = y * .5 + i)
FAMILY(roots, x = sqrtf(x) + 1 / x)
FAMILY(roundings, x = __fadd_rd(x, 1e-3f) * __fmul_ru(x, 1e-9f) + 1)
FAMILY(conversions, w += __float2ll_rd(x + i) + __double2uint_rn(y + i) + __float2int_ru(x * i))
FAMILY(library, x = expf(-x) + logf(x + 1) + sinf(x) + tanhf(x) + powf(x, .3f) + 2)
FAMILY(double_library, y = exp(-y) + log(y + 1) + sin(y) + rsqrt(y) + 2)
FAMILY(intrinsics, x = __expf(-x) + __logf(x + 1) + __sinf(x) + __cosf(x) + __fdividef(1, x) + 3)
FAMILY(halves, __half2 h = __float2half2_rn(x); x = __low2float(__hmax2(__hfma2(h, h, h), __hneg2(h))) * 1e-3f + (h.x > h.y))
FAMILY(bfloats, __nv_bfloat162 h = __float2bfloat162_rn(x); x = __low2float(__hfma2(h, h, h) + h * h) * 1e-3f + 1)
FAMILY(subnormals, x = (x * 1e-39f + 1e-40f) * (1 + i % 2))
FAMILY(nans, y = y * NAN + i; x = fmaxf(x * NAN, i))
FAMILY(loads, x += d.in[(i * 32 & 4095) + t])
FAMILY(vector_loads, float4 v = ((float4 *)d.in)[(i * 32 & 4095) + t]; x += v.x + v.y + v.z + v.w)
FAMILY(scattered_loads, x += d.in[(u + i * 77) % WORDS])
FAMILY(stores, mine[(i & 7) * THREADS * d.one + t] = x += 1)
FAMILY(scattered_stores, mine[t * 16 + (i * d.one & 15)] = x += 1)
FAMILY(shared_loads, x += s[(i * 32 & 1023) + t])
FAMILY(scattered_shared, x += s[t * 8 + (i & 7)]; s[t * 8 + (i * d.one & 7)] = x)
FAMILY(volatiles, x += ((volatile float *)s)[t]; ((volatile float *)s)[t] = x)
FAMILY(generic, x += (i & d.one ? s : d.in)[t])
FAMILY(constants, x += table[i & 255] + table[(t + i) & 255])
FAMILY(locals, float a[16]; for (int k = 0; k < 16; k++) a[k] = x + k; x = a[(u + i) & 15] * .5f)
FAMILY(shared_atomics, atomicAdd((int *)s + (u + i) % 256, 1))
FAMILY(global_atomics, atomicAdd(d.out + WORDS - 1 - (u + i) % 256, 1.f))
FAMILY(one_atomic, u += atomicAdd((unsigned *)d.out + WORDS - 1, 1))
FAMILY(fences, mine[t] = x += 1; __threadfence())
FAMILY(barriers, __syncthreads(); u += i)
FAMILY(voting_barriers, u += __syncthreads_count(u & 1))
FAMILY(warp_barriers, __syncwarp(); u += i)
FAMILY(shuffles, x += __shfl_xor_sync(~0u, x, 1) * -.9f)
FAMILY(votes, u += __ballot_sync(~0u, u & 4) + __reduce_add_sync(~0u, u))
FAMILY(matches, u += __match_any_sync(~0u, u))
FAMILY(divergence, for (int k = u++ & 7; k > 0; k--) x = k & 1 ? x * .5f + d.in[k] : x + 1)
FAMILY(calls, x = called(x, i))
FAMILY(clocks, u += clock())
FAMILY(heap, if (i % 16 == 0) { void *p = malloc(16); w += (size_t)p; free(p); })
FAMILY(printing, if (i % 64 == 0 && blockIdx.x == 0) printf("%.0d", 0))
FAMILY(copies, __pipeline_memcpy_async(s + 4 * t, d.in + 4 * t + (i & 4), 16); __pipeline_commit(); __pipeline_wait_prior(0))
FAMILY(textures, x += tex2D<float>(d.nearest, t, i & 255))
FAMILY(filtering, x += tex2D<float>(d.filtered, t + .3f, (i & 255) + .7f))
FAMILY(colours, x += tex2D<float4>(d.bytes, t + .3f, (i & 255) + .7f).y)
FAMILY(surfaces, x += surf2Dread<float>(d.surface, 4 * t, i & 255))
FAMILY(tensor_halves, if (i % 8 == 0) x += product<half, float, 16>(d.in + (i & 8)))
FAMILY(tensor_shared, if (i % 8 == 0) x += product<__nv_bfloat16, float, 16>(s + (i & 8)))
FAMILY(tensor_bytes, if (i % 8 == 0) x += product<signed char, int, 16>(d.in + (i & 8)))
FAMILY(unset_sums, x += d.unset[(i * 32 & 4095) + t])
FAMILY(unset_copies, mine[(i & 7) * THREADS * d.one + THREADS + t] = d.unset[(i * 32 & 4095) + t])
FAMILY(unset_padding, if (i == 0) mine[THREADS + t] = d.unset[t]; x += d.in[(i * 32 & 4095) + t] * d.in[i & 255])

static cudaTextureObject_t texture_of(cudaResourceDesc *resource, cudaChannelFormatDesc format, bool filtered)
{
    *resource = {cudaResourceTypeArray};
    cudaMallocArray(&resource->res.array.array, &format, 256, 256, cudaArraySurfaceLoadStore);
    std::vector<float> ones(256 * 256, 1);
    cudaMemcpy2DToArray(resource->res.array.array, 0, 0, ones.data(), 1024, 1024, 256, cudaMemcpyHostToDevice);
    cudaTextureDesc how = {};
    how.filterMode = filtered ? cudaFilterModeLinear : cudaFilterModePoint;
    how.readMode = format.y ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, resource, &how, NULL);
    return texture;
}

int main(int count, char **arguments)
{
    data d = {.rounds = count == 3 ? atoi(arguments[2]) : 0, .one = 1};
    for (float **buffer : {&d.in, &d.out, &d.unset})
        cudaMalloc(buffer, WORDS * sizeof(float));
    cudaMemset(d.in, 0, WORDS * sizeof(float));
    cudaMemset(d.out, 0, WORDS * sizeof(float));
    cudaResourceDesc resource;
    d.bytes = texture_of(&resource, cudaCreateChannelDesc<uchar4>(), true);
    d.filtered = texture_of(&resource, cudaCreateChannelDesc<float>(), true);
    d.nearest = texture_of(&resource, cudaCreateChannelDesc<float>(), false);
    cudaCreateSurfaceObject(&d.surface, &resource);
    for (const family &each : families) {
        if (count != 3)
            puts(each.name);
        else if (strcmp(each.name, arguments[1]) == 0)
            each.kernel<<<BLOCKS, THREADS>>>(d);
    }
    return cudaDeviceSynchronize() || cudaDeviceReset();
}
