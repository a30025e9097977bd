// Record launches once, and replay them
//
// When kernels are short, the host spends longer launching them than the GPU spends running them. A graph
// records a series of launches once, and replays it with one call:
//
//     cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
//     ...                                       launches in that stream are recorded, not run
//     cudaStreamEndCapture(stream, &graph);     a cudaGraph_t
//     cudaGraphInstantiate(&replay, graph);     a cudaGraphExec_t
//     cudaGraphLaunch(replay, stream);          as often as you like
//
// A round of diffuse is two launches: spread from `heat` into `spare`, and back. Make it capture one
// round and replay that `rounds` times, which may be 0. The default stream cannot be captured, so create
// one, and use it for both. Wait before you return, and destroy the stream and both forms of the graph.
//
// Keep the names and parameters, and leave the kernel as it is. The grader calls diffuse from a main of
// its own, and looks for races and memory errors.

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
    // TODO: capture one round, and replay it.
    for (int round = 0; round < rounds; round++) {
        spread<<<blocks, 128>>>(heat, spare, n);
        spread<<<blocks, 128>>>(spare, heat, n);
    }
    cudaDeviceSynchronize();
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
