version: 1
title: "Make it faster: a million darts"
order: 52
topic: Simulation
build: {provided: harness.h}
run: {harness: monte_carlo.cu, args: [2097152]}
hints:
  - Launch a few hundred blocks, and hand out the darts with a grid-stride loop.
  - Let each thread count in a register, and add the counts of a warp or a block before the atomicAdd.
checks:
  - name: Counts the hits
    points: 0
    run: {schedule: reversed}
    matrix: {args: [1, 2, 77, 1000, 1001, 70003 again, 1500001, 2097152]}
    buffer: {result: hits, type: int, unwritten: -999}
    hint: Throw each dart from 0 to n - 1 exactly once, and clear *hits first.

  - name: Has no races or memory errors
    points: 0
    run: {args: [70003]}
    clean: true
    hint: Many threads add to *hits, so each must do it atomically.

  # The estimate counts only kernels, so work on the host would be free.
  - name: Keeps the data in device memory
    points: 0
    calls: {forbid: [{name: cudaMemcpy*, direction: DeviceToHost}, cudaMallocManaged, cudaMallocHost]}
    hint: Let the kernels do all of the work, and take any extra room from cudaMalloc.

  - name: Is nearly as fast as the solution
    points: 10
    speed: {full: 5, zero: 20, by: estimate}
    hint: Every SM needs blocks, and *hits should see few atomic operations.
