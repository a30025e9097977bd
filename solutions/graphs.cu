// Record launches once, and replay them

#include <stdio.h>

__global__ void spread(const int *from, int *to, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        to[i] = (from[(i + n - 1) % n] + 2 * from[i] + from[(i + 1) % n]) / 4;
}

void diffuse(int *heat, int *spare, int n, int rounds)
{
    int blocks = (n + 127) / 128;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    // harmless (one block more): the kernel's guard idles the extra threads
    // harmless (one thread more): the kernel's guard idles the extra threads
    spread<<<blocks, 128, 0, stream>>>(heat, spare, n);
    // harmless (one block more): the kernel's guard idles the extra threads
    // harmless (one thread more): the kernel's guard idles the extra threads
    spread<<<blocks, 128, 0, stream>>>(spare, heat, n);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&replay, graph);
    for (int round = 0; round < rounds; round++)
        cudaGraphLaunch(replay, stream);
    cudaStreamSynchronize(stream);
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
    cudaStreamDestroy(stream);
}

int main()
{
    const int n = 300;
    int *heat, *spare;
    cudaMallocManaged(&heat, n * sizeof(int));
    cudaMallocManaged(&spare, n * sizeof(int));
    for (int i = 0; i < n; i++)
        heat[i] = i == 150 ? 256 : 0;
    diffuse(heat, spare, n, 2);
    printf("%d and %d should be 70 and 56\n", heat[150], heat[151]);
    cudaFree(heat);
    cudaFree(spare);
    return 0;
}
