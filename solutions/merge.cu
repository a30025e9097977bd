// Merge two sorted arrays

#include "merge.h"

__device__ int countBefore(const int *keys, int n, int key, bool equalOnesToo)
{
    int low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2, other = keys[middle];
        if (other < key || (equalOnesToo && other == key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

__global__ void merge(const int *a, int na, const int *b, int nb, int *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < na)
        out[i + countBefore(b, nb, a[i], false)] = a[i];
    else if (i - na < nb)
        out[i - na + countBefore(a, na, b[i - na], true)] = b[i - na];
}

void mergeOnGpu(const int *a, int na, const int *b, int nb, int *out)
{
    // harmless (one block more): the kernel's guard idles the extra threads
    // harmless (one thread more): the kernel's guard idles the extra threads
    merge<<<(na + nb + 95) / 96, 96>>>(a, na, b, nb, out);
}
