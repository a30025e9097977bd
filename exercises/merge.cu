// Merge two sorted arrays
//
// On a CPU, a merge walks along both arrays, and each step depends on the last. But an element can find
// its place alone: it is its own index, plus the number of elements of the other array that come before
// it, which a binary search counts. The one trap is a tie. If both sides count equal keys the same way,
// two elements claim one place.
//
// Make merge fill out with the na keys of a and the nb keys of b, in ascending order. Both are sorted,
// may hold equal keys, and may be empty. The launch has a thread for each of the na + nb keys.
//
// This exercise is a small project: main.cpp has the main, and the Makefile builds it with this file,
// which is the only one that you hand in. Keep both functions' names and parameters. The grader looks
// for races and memory errors. It allows on average 40 loads from global memory for each warp when
// the arrays have about a thousand keys. To run it:
//
//     warpgrade run .

#include "merge.h"

__global__ void merge(const int *a, int na, const int *b, int nb, int *out)
{
    // TODO: take one key, search the other array for its place, and store it there.
}

void mergeOnGpu(const int *a, int na, const int *b, int nb, int *out)
{
    merge<<<(na + nb + 95) / 96, 96>>>(a, na, b, nb, out);
}
