// Arguments: seed, vertices, the size of the frontier, and optionally the number of vertex 0's neighbours
#include "harness.h"

int main(int argc, char **argv)
{
    harness::seed(argv[1]);
    int vertices = atoi(argv[2]), listed = atoi(argv[3]), reached = harness::random_between(2, 9);
    int *firsts = harness::random_on_host<int>(vertices + 1, 0, 9);
    firsts[0] = 0;
    if (argc > 4)
        firsts[1] = atoi(argv[4]);
    for (int v = 1; v <= vertices; v++)
        firsts[v] += firsts[v - 1];
    int *current = harness::random_on_host<int>(listed, 0, 0), *known = harness::random_on_host<int>(vertices, -1, -1);
    for (int v = 1; v < vertices; v += 6)
        known[v] = v % reached;
    // Vertex 0 is in the frontier only as the hub, and is otherwise unvisited.
    for (int i = 0; i < listed; i++)
        known[current[i] = 3 * (listed - (argc > 4 && firsts[1]) - i)] = reached;
    int *edges = harness::random_on_device<int>(firsts[vertices], 0, vertices - 1);
    if (listed > 1)
        harness::plant(edges + firsts[current[0]], firsts[current[0] + 1] > firsts[current[0]], 0);
    expand<<<harness::blocks_for(listed, 96), 96>>>(
        harness::copy_to_device(firsts, vertices + 1), edges, harness::copy_to_device(current, listed), listed,
        reached, harness::copy_to_device(known, vertices), harness::unwritten_on_device<int>(firsts[vertices]),
        harness::filled_on_device<int>(1, 0));
    cudaDeviceSynchronize();
    return 0;
}
