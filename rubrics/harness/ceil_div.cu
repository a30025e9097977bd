// Arguments: pairs of n and a block size
#include <stdlib.h>
#include <warpgrade.h>

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        int elements = atoi(argv[i]), size = atoi(argv[i + 1]);
        warpgrade_printf("blocksFor(%d, %d) is %d\n", elements, size, (int)blocksFor(elements, size));
    }
    for (int size = 1; size <= 12; size++)
        for (int elements = 1; elements <= 2 * size + 1; elements++)
            warpgrade_printf("blocksFor(%d, %d) is %d\n", elements, size, (int)blocksFor(elements, size));
    visit<<<1, 1>>>(0);
    cudaDeviceSynchronize();
    return 0;
}
