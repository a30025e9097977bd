// Find the bug in a reduction
//
// Shared memory is not cleared for you: it holds whatever an earlier block left there. A reduction
// reads every slot of its array, so the slots that have no element need a value too, and it must be
// one that cannot change the result. For a sum that value is 0.
//
// blockMax should set maxima[b] to the largest element of block b. It is right when n is a multiple
// of 256, and otherwise the last block's answer depends on luck. Mend it, for any ints.
//
// Keep the kernel's name and parameters, and the tree. The grader launches it from a main of its own,
// in blocks of 256 threads, and looks for races and for reads of memory that nothing has written.

#include <limits.h>
#include <stdio.h>

const int THREADS = 256;

__global__ void blockMax(const int *in, int *maxima, int n)
{
    __shared__ int best[THREADS];
    int t = threadIdx.x, i = blockIdx.x * THREADS + t;
    if (i < n)
        best[t] = in[i];
    for (int gap = 1; gap < THREADS; gap *= 2) {
        __syncthreads();
        if (t % (2 * gap) == 0)
            best[t] = max(best[t], best[t + gap]);
    }
    if (t == 0)
        maxima[blockIdx.x] = best[0];
}

int main()
{
    const int n = 300;
    int *in, *maxima;
    cudaMallocManaged(&in, n * sizeof(int));
    cudaMallocManaged(&maxima, 2 * sizeof(int));
    for (int i = 0; i < n; i++)
        in[i] = -1 - i;
    blockMax<<<2, THREADS>>>(in, maxima, n);
    cudaDeviceSynchronize();
    printf("%d and %d should be -1 and -257\n", maxima[0], maxima[1]);
    cudaFree(in);
    cudaFree(maxima);
    return 0;
}
