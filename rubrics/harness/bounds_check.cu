// Arguments: n, blocks, threads in a block
#include <stdlib.h>

int main(int, char **argv)
{
    visit<<<atoi(argv[2]), atoi(argv[3])>>>(atoi(argv[1]));
    cudaDeviceSynchronize();
    return 0;
}
