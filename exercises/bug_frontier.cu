// Find the bug in a breadth-first search
//
// A breadth-first search visits a graph level by level. The frontier lists the vertices of the current
// level. A thread takes each of them, gives its unvisited neighbours the next level, and appends them
// to the next frontier. atomicCAS(address, expected, value) stores the value only if the address holds
// what was expected, and returns what it held, all in one step.
//
// expand finds the right levels, but some vertices enter the next frontier several times, so the
// frontier grows until it overruns its array. Mend it. The neighbours of vertex v are neighbours[k] for
// k from starts[v] up to starts[v + 1], and an unvisited vertex has the level -1.
//
// Keep the kernel's name and parameters, and a thread for each vertex of the frontier. The grader
// launches it from a main of its own, and looks for races and memory errors.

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
        if (levels[neighbour] == -1) {
            levels[neighbour] = level + 1;
            next[atomicAdd(nextSize, 1)] = neighbour;
        }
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
