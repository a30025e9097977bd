version: 1
title: Running totals
order: 35
topic: Threads that work together
build: {provided: harness.h}
run: {harness: block_scan.cu, args: ["{seed}", 768]}
hints:
  - After the step at distance d, each element holds the sum of the 2 * d inputs that end at it.
  - In each step, read into a variable, wait, write, and wait again.
checks:
  - name: Finds each block's running totals
    points: 3
    buffer: &out {kernel: blockScan, arg: out, type: int, unwritten: -999}
    hint: out[i] includes in[i]. The thread at place t adds only when t >= distance.

  - name: Works when the last block is not full
    points: 2
    needs: Finds each block's running totals
    matrix: &lengths {n: [1, 255, 257, 385, 70001]}
    run: &length {args: ["{seed}", "{n}"]}
    buffer: *out
    hint: Guard the load and the store, and let every thread take part in the steps between.

  - name: The threads share the work
    points: 3
    needs: Finds each block's running totals
    metrics: {kernel: blockScan, assert: [global_loads <= 3 * 16, shared_loads <= 3 * 240, thread_accesses <= 128, block_share <= 0.75]}
    hint: No thread should loop over all the elements to its left. Double the distance at each step.

  - name: Has no races or memory errors
    points: 2
    needs: Finds each block's running totals
    matrix: *lengths
    run: *length
    clean: true
    hint: With a single array, each step needs two barriers.
