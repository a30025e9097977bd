// Find the bug in a breadth-first search

#include <stdio.h>

__global__ void expand(const int *starts, const int *neighbours, const int *frontier, int size, int level,
                       int *levels, int *next, int *nextSize)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= size)
        return;
    int vertex = frontier[i];
    for (int k = starts[vertex]; k < starts[vertex + 1]; k++) {
        int neighbour = neighbours[k];
        if (atomicCAS(&levels[neighbour], -1, level + 1) == -1)
            next[atomicAdd(nextSize, 1)] = neighbour;
    }
}

struct Search {
    int starts[4], neighbours[2], frontier[2], levels[3], next[2], nextSize;
};

int main()
{
    // Vertices 0 and 1 are the frontier, and both lead to vertex 2.
    Search *s;
    cudaMallocManaged(&s, sizeof(Search));
    *s = {{0, 1, 2, 2}, {2, 2}, {0, 1}, {0, 0, -1}, {0, 0}, 0};
    expand<<<1, 32>>>(s->starts, s->neighbours, s->frontier, 2, 0, s->levels, s->next, &s->nextSize);
    cudaDeviceSynchronize();
    printf("the size of the next frontier is %d, and should be 1\n", s->nextSize);
    cudaFree(s);
    return 0;
}
