// Arguments: width, height
#include <stdlib.h>

int main(int, char **argv)
{
    int wide = atoi(argv[1]), high = atoi(argv[2]);
    unsigned char *canvas;
    cudaMalloc(&canvas, wide * high);
    cudaMemset(canvas, 0x5a, wide * high);
    paint<<<dim3((wide + 63) / 64, (high + 15) / 16), dim3(64, 16)>>>(canvas, wide, high);
    cudaDeviceSynchronize();
    return 0;
}
