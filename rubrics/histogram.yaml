version: 1
title: A histogram for each block
order: 34
topic: Threads that work together
build: {provided: harness.h}
run: {harness: histogram.cu, args: ["{seed}", 8000, 3, 256, 0]}
hints:
  - The kernel has three phases, with a barrier between each and the next.
  - Each phase is a loop. Two step through the bins by blockDim.x, and one through the data by the grid's size.
checks:
  - name: Counts every byte
    points: 2
    buffer: &bins {kernel: histogram, arg: bins, type: unsigned}
    hint: Shared counters need atomicAdd too, and they do not start at 0 by themselves.

  - name: The whole grid shares the work
    points: 1
    needs: Counts every byte
    metrics: {kernel: histogram, assert: [block_share <= 0.5, thread_share <= 0.1]}
    hint: Step through the data with a grid-stride loop.

  - name: Works for any launch
    points: 2
    needs: Counts every byte
    matrix: &launches
      - {n: 3001, blocks: 4, size: 96, lowest: 0}
      - {n: 700, blocks: 2, size: 512, lowest: 0}
      - {n: 5, blocks: 3, size: 7, lowest: 0}
      - {n: 70001, blocks: 1, size: 1024, lowest: 255}
    run: &launch {args: ["{seed}", "{n}", "{blocks}", "{size}", "{lowest}"]}
    buffer: *bins
    hint: Do not assume one thread for each bin.

  - name: Counts in shared memory first
    points: 3
    needs: Counts every byte
    metrics: {kernel: histogram, assert: [global_atomics <= 3 * 256, shared_bytes > 0]}
    hint: Only a block's finished counts should go to global memory.

  - name: Has no races or memory errors
    points: 2
    needs: Works for any launch
    matrix: *launches
    run: *launch
    clean: true
    hint: Wait after clearing the counters, and again before you read them.
