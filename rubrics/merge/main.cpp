// Arguments: a seed, the two lengths, the lowest key, and the largest step from one key to the next
#include "merge.h"

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

static int *toDevice(int *keys, int n)
{
    int *onDevice;
    cudaMalloc(&onDevice, n * sizeof(int));
    cudaMemcpy(onDevice, keys, n * sizeof(int), cudaMemcpyHostToDevice);
    return onDevice;
}

static int *sortedKeys(int *room, int n, int key, int step)
{
    for (int i = 0; i < n; i++)
        room[i] = key += rand() % (step + 1);
    return toDevice(room, n);
}

int main(int argc, char **argv)
{
    int settings[] = {1, 7, 5, 0, 3};
    for (int i = 1; i < argc && i <= 5; i++)
        settings[i - 1] = (int)atoll(argv[i]);
    srand(settings[0]);
    int na = settings[1], nb = settings[2], *keys = new int[na + nb];
    int *a = sortedKeys(keys, na, settings[3], settings[4]);
    int *b = sortedKeys(keys, nb, settings[3], settings[4]);
    for (int i = 0; i < na + nb; i++)
        keys[i] = -999;
    int *out = toDevice(keys, na + nb);

    mergeOnGpu(a, na, b, nb, out);
    cudaMemcpy(keys, out, (na + nb) * sizeof(int), cudaMemcpyDeviceToHost);
    for (int i = 0; i < na + nb && i < 12; i++)
        printf("%d ", keys[i]);
    printf("\n");
    cudaFree(a);
    cudaFree(b);
    cudaFree(out);
    delete[] keys;
    return 0;
}
