// Find the bug in a ring of threads
//
// Two threads race when they touch the same place, at least one of them writes, and nothing fixes
// which comes first. It is easy to remember that a read must wait for the write that it needs. It is
// just as true that a write must wait for those who still have to read the old value.
//
// rotateLeft should move the 128 elements of a ring one place to the left, `steps` times. On a GPU it
// is often right, but not always. Mend it. A run that happens to be right is not enough.
//
// Keep the kernel's name and parameters, the ring in shared memory, and a thread for each element.
// The grader launches it from a main of its own, as one block of 128 threads, and looks for races.

#include <stdio.h>

const int RING = 128;

__global__ void rotateLeft(int *data, int steps)
{
    __shared__ int ring[RING];
    int t = threadIdx.x;
    ring[t] = data[t];
    for (int step = 0; step < steps; step++) {
        __syncthreads();
        int next = ring[(t + 1) % RING];
        ring[t] = next;
    }
    data[t] = ring[t];
}

int main()
{
    int *data, wrong = 0;
    cudaMallocManaged(&data, RING * sizeof(int));
    for (int i = 0; i < RING; i++)
        data[i] = i;
    rotateLeft<<<1, RING>>>(data, 50);
    cudaDeviceSynchronize();
    for (int i = 0; i < RING; i++)
        wrong += data[i] != (i + 50) % RING;
    printf("%d elements are wrong\n", wrong);
    cudaFree(data);
    return 0;
}
