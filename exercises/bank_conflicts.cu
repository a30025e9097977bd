// Thirty-two banks
//
// Shared memory is split into 32 banks: word k, of 4 bytes, is in bank k % 32. A warp is served in
// one pass if its lanes use different banks, or the very same word. Lanes that want different words
// of one bank take turns, which is called a bank conflict.
//
// rowSums adds up each row of a matrix that is 32 wide. A block of 32 threads copies 32 rows into
// shared memory, and then each thread adds one row. At each step of that, all 32 lanes hit one bank.
// Remove every conflict, and keep the sums right and the global loads coalesced.
//
// Keep the kernel's name and parameters, the tile in shared memory, and a thread for each row. The
// grader launches it as main does, and looks for races and memory errors. The estimated time for a large
// matrix may be 5 times the solution's. To see it, and the conflicts:
//
//     warpgrade run --metrics bank_conflicts.cu

#include <stdio.h>

const int SIDE = 32;

__global__ void rowSums(const int *matrix, int *sums)
{
    __shared__ int tile[SIDE][SIDE];
    int t = threadIdx.x, top = blockIdx.x * SIDE;
    for (int row = 0; row < SIDE; row++)
        tile[row][t] = matrix[(top + row) * SIDE + t];
    __syncthreads();

    int sum = 0;
    for (int column = 0; column < SIDE; column++)
        sum += tile[t][column];
    sums[top + t] = sum;
}

int main()
{
    const int rows = 64;
    int *matrix, *sums;
    cudaMallocManaged(&matrix, rows * SIDE * sizeof(int));
    cudaMallocManaged(&sums, rows * sizeof(int));
    for (int i = 0; i < rows * SIDE; i++)
        matrix[i] = i / SIDE;
    rowSums<<<rows / SIDE, SIDE>>>(matrix, sums);
    cudaDeviceSynchronize();
    printf("%d and %d should be 32 and 2016\n", sums[1], sums[63]);
    cudaFree(matrix);
    cudaFree(sums);
    return 0;
}
