version: 1
title: Find the bug in a ring of threads
order: 27
topic: Threads that work together
build: {provided: harness.h}
run: {harness: bug_rotate.cu, args: ["{seed}", 5]}
hints:
  - Thread 31 reads ring[32], which thread 32 is about to overwrite. They are in different warps.
  - Each step has two phases, reading and writing, and the block must meet after each.
checks:
  - name: Keeps the ring in shared memory
    points: 0
    metrics: {kernel: rotateLeft, assert: [shared_stores > 0, shared_loads > 0, thread_share <= 0.05]}
    hint: The kernel can be mended by adding one line.

  # A condition, because on a GPU the racing kernel often gets the right result.
  - name: Has no races or memory errors
    points: 0
    clean: true
    hint: A thread must not overwrite its element while its neighbour has yet to read it.

  - name: Rotates the ring
    points: 7
    buffer: &data {kernel: rotateLeft, arg: data, type: int}
    hint: In each step, element t takes the value that element t + 1 had.

  - name: Works for any number of steps
    points: 3
    needs: Rotates the ring
    matrix: {steps: [0, 1, 2, 111, 128, 387]}
    run: {args: ["{seed}", "{steps}"]}
    buffer: *data
    hint: After 128 steps, each element is back where it began.
