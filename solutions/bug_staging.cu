// Find the bug in a pinned staging buffer

#include <stdio.h>
#include <string.h>

const int CHUNK = 256;

__global__ void square(float *values)
{
    values[threadIdx.x] *= values[threadIdx.x];
}

void uploadSquares(const float *host, float *device, int n)
{
    const size_t bytes = CHUNK * sizeof(float);
    float *staging[2];
    cudaStream_t streams[2];
    for (int side = 0; side < 2; side++) {
        cudaMallocHost(&staging[side], bytes);
        cudaStreamCreate(&streams[side]);
    }
    for (int first = 0, side = 0; first < n; first += CHUNK, side = 1 - side) {
        cudaStreamSynchronize(streams[side]);
        memcpy(staging[side], host + first, bytes);
        cudaMemcpyAsync(device + first, staging[side], bytes, cudaMemcpyHostToDevice, streams[side]);
        square<<<1, CHUNK, 0, streams[side]>>>(device + first);
    }
    for (int side = 0; side < 2; side++) {
        // harmless (no cudaStreamSynchronize): cudaFreeHost waits too
        cudaStreamSynchronize(streams[side]);
        cudaStreamDestroy(streams[side]);
        cudaFreeHost(staging[side]);
    }
}

int main()
{
    const int n = 6 * CHUNK;
    float host[n], *device;
    for (int i = 0; i < n; i++)
        host[i] = 1 + i / CHUNK;
    cudaMalloc(&device, sizeof host);
    uploadSquares(host, device, n);
    cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
    printf("%g and %g should be 1 and 36\n", host[0], host[n - 1]);
    cudaFree(device);
    return 0;
}
