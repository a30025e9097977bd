// One thread too many
//
// Threads come in whole blocks. To visit 15 elements in blocks of 4 you need 4 blocks, and so get
// 16 threads. The last has no element: it must compare its global index with n, and do nothing.
//
// Launch visit once for 15 elements, in blocks of 4 threads, with no more blocks than that needs.
// Each thread that has an element prints its own line:
//
//     element 14 goes to thread 2 of block 3
//
// Keep the kernel's name and parameter. The grader also tries it with more threads to spare, and with
// other values of n.

#include <stdio.h>

__global__ void visit(int n)
{
    // TODO: print this thread's line, if it has an element.
}

int main()
{
    // TODO: launch the kernel for 15 elements, and wait for it.
    return 0;
}
