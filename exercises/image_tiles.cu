// Tiles that fit an image exactly
//
// For an image, use a grid of two dimensions: each block is a tile, and each thread a pixel. A
// thread's column comes from the x members of blockIdx, blockDim and threadIdx, and its row from the
// y members. The rows lie one after another in memory, so pixel (x, y) is image[y * width + x].
//
// 1. Make paint set each pixel to (x + 3 * y) % 256.
// 2. Launch it once with exactly 1920 x 1080 threads, so that it needs no bounds check. Choose a tile
//    of 64 to 1024 threads whose sides divide the image's. 32 x 32 does not.
//
// Keep the kernel's name and parameters. The grader looks at the image that the kernel leaves in
// device memory, and for memory errors. main also saves it as tiles.pgm. To look at that:
//
//     warpgrade run --keep-files . image_tiles.cu

#include <stdio.h>

const int WIDTH = 1920, HEIGHT = 1080;

__global__ void paint(unsigned char *image, int width)
{
    // TODO: set this thread's pixel.
}

int main()
{
    static unsigned char pixels[WIDTH * HEIGHT];
    unsigned char *image;
    cudaMalloc(&image, sizeof pixels);
    cudaMemset(image, 0, sizeof pixels);

    // TODO: choose the tile and the grid, and launch paint.

    cudaMemcpy(pixels, image, sizeof pixels, cudaMemcpyDeviceToHost);
    cudaFree(image);
    if (FILE *file = fopen("tiles.pgm", "wb")) {
        fprintf(file, "P5 %d %d 255\n", WIDTH, HEIGHT);
        fwrite(pixels, 1, sizeof pixels, file);
        fclose(file);
    }
    return 0;
}
