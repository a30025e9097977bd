// Find the bug in a pinned staging buffer
//
// cudaMemcpyAsync can return before it has copied anything only if the host's side is pinned, as memory
// from cudaMallocHost is. Pinned memory is scarce, so a large array goes through a small staging
// buffer. With two of them, the host fills one while the GPU copies from the other and computes. But
// a buffer belongs to the GPU from the call until the copy has really happened.
//
// uploadSquares should leave the squares of n host floats in `device`. Whole chunks come out with the
// values of later ones. Mend it, and keep the overlap: two staging buffers of one chunk each, a stream
// for each, and a chunk queued while the one before it is still under way. n is a multiple of CHUNK.
//
// Keep the names and parameters, and leave the kernel as it is. The grader calls uploadSquares from a
// main of its own, and looks for missing waits, memory errors and buffers that are never freed.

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
        memcpy(staging[side], host + first, bytes);
        cudaMemcpyAsync(device + first, staging[side], bytes, cudaMemcpyHostToDevice, streams[side]);
        square<<<1, CHUNK, 0, streams[side]>>>(device + first);
    }
    for (int side = 0; side < 2; side++) {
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
