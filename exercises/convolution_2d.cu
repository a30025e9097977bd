// A window over an image
//
// A blur, a sharpening and an edge detector are all one kernel: each output pixel is a weighted sum of
// the pixels around it. As in the stencil, neighbours want the same inputs, so a block copies its tile
// and a halo into shared memory. In two dimensions the halo has corners, and a tile of 16 x 16 with a
// halo of 2 is 20 x 20: there are more pixels to load than threads.
//
// Make convolve set out at (x, y) to the sum of weights[j][i] * in at (x + i - 2, y + j - 2), for i and
// j from 0 to 4. Pixels outside the image count as 0. Blocks are 16 x 16 threads, one for each pixel.
//
// Keep the kernel's name and parameters, and the name of the weights. The grader launches it from a
// main of its own, on images of several sizes. It allows on average 6 loads from global memory for each
// warp, where the plain way takes 25, and looks for races and memory errors.

#include <stdio.h>

const int TILE = 16, RADIUS = 2, WINDOW = 2 * RADIUS + 1;

__constant__ int weights[WINDOW][WINDOW];

__global__ void convolve(const int *in, int *out, int width, int height)
{
    // TODO: fill a tile with its halo, wait, and add up this thread's window.
}

int main()
{
    const int width = 40, height = 20;
    int ones[WINDOW * WINDOW], *in, *out;
    for (int &one : ones)
        one = 1;
    cudaMemcpyToSymbol(weights, ones, sizeof ones);
    cudaMallocManaged(&in, width * height * sizeof(int));
    cudaMallocManaged(&out, width * height * sizeof(int));
    for (int i = 0; i < width * height; i++)
        in[i] = 1, out[i] = 0;
    convolve<<<dim3(3, 2), dim3(TILE, TILE)>>>(in, out, width, height);
    cudaDeviceSynchronize();
    printf("%d and %d should be 9 and 25\n", out[0], out[16 * width + 16]);
    cudaFree(in);
    cudaFree(out);
    return 0;
}
