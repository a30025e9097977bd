version: 1
title: Find the bug in a round trip to the GPU
order: 20
topic: Memory
build: {provided: harness.h}
run: {harness: bug_copy.cu, args: ["{seed}", 256]}
hints:
  - Of 16 numbers, 2 come back right. What is 8 times smaller than it should be?
  - cudaMemcpy does not know the type of what it copies.
checks:
  - name: The kernel does the work
    points: 0
    run: {args: ["{seed}", 300]}
    metrics: {kernel: flipSigns, assert: [global_stores >= 10, thread_share <= 0.05]}
    hint: Keep the kernel and its launch. The bug is elsewhere.

  - name: Negates every number
    points: 5
    buffer: {result: values, type: double}
    hint: Compare the sizes that the three calls are given.

  - name: Works for other lengths
    points: 3
    needs: Negates every number
    matrix: {n: [1, 300, 300001]}
    run: {args: ["{seed}", "{n}"]}
    buffer: {result: values, type: double}
    hint: The size of the copy depends on n.

  - name: Makes no memory errors, and frees what it allocates
    points: 2
    needs: Negates every number
    run: {args: ["{seed}", 300]}
    clean: [all, leak]
    hint: Copy all of the array, and no more.
