// Tiles that hang over the edge
//
// Most images do not divide into whole tiles: 1080 rows are 33.75 tiles of 32. Round the grid up,
// and let the threads that fall outside the image do nothing. A thread past the right edge is the
// harder one to notice, since y * width + x puts its pixel at the start of the next row.
//
// 1. Make paint set each pixel to (x + 3 * y) % 256, and touch nothing outside the image.
// 2. Launch it once with blocks of 32 x 32 threads, just enough of them for 1920 x 1080 pixels.
//
// Keep the kernel's name and parameters. The grader looks at the image that the kernel leaves in
// device memory, and also launches it on an image of another size, with tiles of another shape that
// hang over both edges. main saves the image as bounds.pgm, which `warpgrade run --keep-files .`
// keeps for you to look at.

#include <stdio.h>

const int WIDTH = 1920, HEIGHT = 1080;

__global__ void paint(unsigned char *image, int width, int height)
{
    // TODO: set this thread's pixel, if it has one.
}

int main()
{
    static unsigned char pixels[WIDTH * HEIGHT];
    unsigned char *image;
    cudaMalloc(&image, sizeof pixels);
    cudaMemset(image, 0, sizeof pixels);

    // TODO: work out the grid, and launch paint.

    cudaMemcpy(pixels, image, sizeof pixels, cudaMemcpyDeviceToHost);
    cudaFree(image);
    if (FILE *file = fopen("bounds.pgm", "wb")) {
        fprintf(file, "P5 %d %d 255\n", WIDTH, HEIGHT);
        fwrite(pixels, 1, sizeof pixels, file);
        fclose(file);
    }
    return 0;
}
