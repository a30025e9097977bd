// Groups smaller than a warp
//
// Cooperative groups give a name to the threads that work together, so that you need no masks:
//
//     auto team = cg::tiled_partition<8>(cg::this_thread_block());
//
// splits a block into teams of 8 threads. team.thread_rank() is a thread's place in its team, from 0 to
// 7, and team.shfl_xor(value, 4) fetches the value of the member whose rank differs in that bit. A team
// needs only its own members for a shuffle, so one team may leave while the rest of its warp goes on.
//
// Make subtractLeast take from each element the smallest of its run of 8, in place, with a thread for
// each element and a team for each run. n is a multiple of 8, and blocks are a multiple of 32 threads.
//
// Keep the kernel's name and parameters. The grader launches it from a main of its own. It checks that
// you use tiled_partition and load each element once, and it looks for races and memory errors.

#include <cooperative_groups.h>
#include <stdio.h>

namespace cg = cooperative_groups;

__global__ void subtractLeast(int *values, int n)
{
    // TODO: form teams of 8, and let each find its smallest element.
}

int main()
{
    const int n = 16;
    int *values;
    cudaMallocManaged(&values, n * sizeof(int));
    for (int i = 0; i < n; i++)
        values[i] = 100 - i;
    subtractLeast<<<1, 32>>>(values, n);
    cudaDeviceSynchronize();
    printf("%d, %d and %d should be 7, 0 and 7\n", values[0], values[7], values[8]);
    cudaFree(values);
    return 0;
}
