version: 1
title: A window over an array
order: 28
topic: Threads that work together
build: {provided: harness.h}
run: {harness: stencil.cu, args: ["{seed}", 512]}
hints:
  - The shared array needs THREADS + 2 * RADIUS elements, so a few threads load a second one.
  - A thread past the end of the array has no output, but must still put a 0 in its place in the tile.
checks:
  - name: Adds up each window
    points: 3
    buffer: &out {kernel: windowSum, arg: out, type: int, unwritten: -999}
    hint: Each window has 7 elements. If only the sums near multiples of 128 are wrong, look at the halo.

  - name: Works when the last block is not full
    points: 2
    needs: Adds up each window
    matrix: &lengths {n: [1, 2, 127, 129, 130, 131, 300, 70001]}
    run: &length {args: ["{seed}", "{n}"]}
    buffer: *out
    hint: The array can end in the middle of a tile, or of its halo.

  - name: Takes its windows from shared memory
    points: 3
    needs: Adds up each window
    metrics: {kernel: windowSum, assert: [global_loads <= 3 * 16, shared_loads > 0, thread_accesses <= 40]}
    hint: After the barrier, each thread reads its own window, and only from the tile.

  - name: Has no races or memory errors
    points: 2
    needs: Adds up each window
    matrix: *lengths
    run: *length
    clean: true
    hint: Test each index into the array against both of its ends, and wait before you read the tile.
