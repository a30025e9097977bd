version: 1
title: Add up a block in eight steps
order: 29
topic: Threads that work together
build: {provided: harness.h}
run: {harness: block_sum.cu, args: ["{seed}", 1024]}
hints:
  - In the step for `half`, each thread t below half adds element t + half to element t.
  - Keep __syncthreads() outside the if, so that every thread of the block reaches it.
checks:
  - name: Sums each block
    points: 3
    buffer: &sums {kernel: blockSum, arg: sums, type: int, unwritten: -999}
    hint: The total ends in element 0. One thread stores it in sums[blockIdx.x].

  - name: Works when the last block is not full
    points: 2
    needs: Sums each block
    matrix: &lengths {n: [1, 255, 257, 385, 70001]}
    run: &length {args: ["{seed}", "{n}"]}
    buffer: *sums
    hint: A thread with no element must still put a 0 into shared memory.

  - name: Adds as a tree
    points: 3
    needs: Sums each block
    metrics:
      kernel: blockSum
      assert: [global_loads <= 4 * 16, shared_loads <= 4 * 128, atomics == 0, thread_accesses <= 80]
    hint: No thread should loop over all the elements. Halve the number of sums at each step.

  - name: Has no races or memory errors
    points: 2
    needs: Sums each block
    matrix: *lengths
    run: *length
    clean: true
    hint: Each step reads what the one before it wrote. That holds within a single warp too.
