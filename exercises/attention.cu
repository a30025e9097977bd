// Attention in one pass
//
// Attention scores a query against every key, takes the softmax of the scores, and averages the values
// with those shares. It seems to need all the scores before it can start, to know the largest. But it
// can keep a running largest score m, a running sum s and a running average's numerator o, and scale
// them down whenever m grows. For each new score x with its value v:
//
//     m' = max(m, x)      s = s * exp(m - m') + exp(x - m')      o = o * exp(m - m') + exp(x - m') * v
//
// Make attend set row q of out to o / s after all n keys. A score is the dot product of the query and a
// key, with no scaling, and may be too large for exp. Each row has 32 floats. Block q is one warp, which
// takes query q, and lane L looks after column L.
//
// Keep the kernel's name and parameters. The grader launches it from a main of its own, allows for
// rounding, and looks for races and memory errors. Each warp may load each key and each value only once.

#include <math.h>
#include <stdio.h>

const int WIDTH = 32;

__global__ void attend(const float *queries, const float *keys, const float *values, float *out, int n)
{
    // TODO: for each key, find the score with shuffles, and update the three running numbers.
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
