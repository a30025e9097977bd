version: 1
title: Arrays longer than a block
order: 8
topic: Arrays and grids
build: {provided: harness.h}
run: {harness: vector_add.cu, args: ["{seed}", 2000, host]}
hints:
  - Write the kernel first. It is graded by itself, before addOnGpu is.
  - With 256 threads in a block, (n + 255) / 256 blocks are just enough for n elements.
checks:
  - name: The kernel adds the arrays
    points: 2
    run: {args: ["{seed}", 2000, kernel]}
    buffer: {kernel: vectorAdd, arg: c, type: float, unwritten: -999}
    hint: threadIdx.x starts again in each block. Add the threads of all the blocks before this one.

  - name: Each thread adds one element
    points: 1
    needs: The kernel adds the arrays
    run: {args: ["{seed}", 2000, kernel]}
    metrics: {kernel: vectorAdd, assert: [thread_accesses <= 6, writers_per_element == 1]}
    hint: The kernel needs no loop. The launch starts a thread for each element.

  - name: Spare threads stay out of the arrays
    points: 2
    needs: The kernel adds the arrays
    run: {args: ["{seed}", 2000, kernel]}
    clean: true
    hint: The last element is n - 1, so only threads with i < n have work.

  - name: addOnGpu launches a thread for each element
    points: 1
    launch: {kernel: vectorAdd, count: 1, covers: 2000}
    hint: Divide n by the block's size, and round up.

  - name: addOnGpu launches no spare block
    points: 1
    needs: addOnGpu launches a thread for each element
    matrix: {n: [2000, 2048]}
    run: {args: ["{seed}", "{n}", host]}
    launch: {kernel: vectorAdd, covers: n, tight: true}
    hint: When the block's size divides n, there is nothing to round.

  - name: addOnGpu returns the sums
    points: 2
    needs: [Each thread adds one element, addOnGpu launches a thread for each element]
    buffer: {result: c, type: float, unwritten: -999}
    hint: a, b and c are on the host, so the kernel needs copies of its own.

  - name: addOnGpu leaks nothing and has no memory errors
    points: 1
    needs: [Spare threads stay out of the arrays, addOnGpu returns the sums]
    clean: [all, leak]
    hint: Each cudaMalloc needs a cudaFree.

  - name: Works for other lengths
    points: 2
    hidden: true
    needs: addOnGpu returns the sums
    matrix: {n: [1, 31, 257, 1025, 1000000]}
    run: {args: ["{seed}", "{n}", host]}
    buffer: {result: c, type: float, unwritten: -999}
