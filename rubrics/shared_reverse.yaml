version: 1
title: Memory that a block shares
order: 26
topic: Threads that work together
build: {provided: harness.h}
run: {harness: shared_reverse.cu, args: ["{seed}", 1]}
hints:
  - Index the shared array with threadIdx.x, and the data with the global index.
  - Thread 0 needs what thread 127 stored. They are in different warps, so it has to wait.
checks:
  - name: Reverses one segment
    points: 3
    buffer: &data {kernel: reverseSegments, arg: data, type: int}
    hint: Element t changes places with element 127 - t, once all 128 have been stored.

  - name: Each block reverses its own segment
    points: 2
    needs: Reverses one segment
    run: &many_blocks {args: ["{seed}", 515]}
    buffer: *data
    hint: Every block has a shared array of its own, which starts at index 0.

  - name: Goes through shared memory
    points: 2
    needs: Reverses one segment
    run: {args: ["{seed}", 2]}
    metrics: {kernel: reverseSegments, assert: [shared_stores > 0, shared_loads > 0, global_loads <= 2 * 4, thread_share <= 1.4 / 256]}
    hint: Declare the array with __shared__. Each thread puts one element in, and takes one out.

  - name: Has no races or memory errors
    points: 3
    needs: Each block reverses its own segment
    run: *many_blocks
    clean: true
    hint: Put __syncthreads() between the writes to shared memory and the reads.
