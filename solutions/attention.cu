// Attention in one pass

#include <math.h>
#include <stdio.h>

const int WIDTH = 32;

__global__ void attend(const float *queries, const float *keys, const float *values, float *out, int n)
{
    int lane = threadIdx.x;
    float query = queries[blockIdx.x * WIDTH + lane];
    float largest = -INFINITY, sum = 0, weighted = 0;
    for (int k = 0; k < n; k++) {
        float score = query * keys[k * WIDTH + lane];
        for (int distance = 16; distance > 0; distance /= 2)
            score += __shfl_xor_sync(0xffffffff, score, distance);
        float grown = fmaxf(largest, score);
        float shrink = expf(largest - grown), share = expf(score - grown);
        sum = sum * shrink + share;
        weighted = weighted * shrink + share * values[k * WIDTH + lane];
        largest = grown;
    }
    out[blockIdx.x * WIDTH + lane] = weighted / sum;
}

int main()
{
    const int n = 3;
    float *rows;
    cudaMallocManaged(&rows, (2 * n + 2) * WIDTH * sizeof(float));
    float *query = rows, *keys = query + WIDTH, *values = keys + n * WIDTH, *out = values + n * WIDTH;
    for (int i = 0; i < n * WIDTH; i++) {
        query[i % WIDTH] = 4, out[i % WIDTH] = 0;
        keys[i] = i < WIDTH ? 1 : 2;
        values[i] = 10 * (i / WIDTH);
    }
    attend<<<1, WIDTH>>>(query, keys, values, out, n);
    cudaDeviceSynchronize();
    printf("%g should be 15\n", out[0]);
    cudaFree(rows);
    return 0;
}
