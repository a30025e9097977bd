version: 1
title: "Make it faster: the pull of every body on every other"
order: 51
topic: Simulation
build: {provided: harness.h}
run: {harness: n_body.cu, args: [768]}
hints:
  - Write 0.01f, not 0.01, or the whole expression becomes a double.
  - If r is rsqrtf(s), then r * r * r is 1 / s^1.5, with no division.
checks:
  - name: Finds each body's acceleration
    points: 0
    matrix: {n: [1, 131, 768, 1100]}
    run: {args: ["{n}"]}
    buffer: {result: accelerations, type: float, width: 3, tolerance: {abs: 0.01, rel: 1e-4}, unwritten: -999}
    hint: Every body pulls, whether or not n is a multiple of the block's size.

  - name: Has no races or memory errors
    points: 0
    matrix: {args: [5, 131, 1100]}
    clean: true
    hint: The last block has threads to spare.

  # The estimate counts only kernels, so work on the host would be free.
  - name: Keeps the data in device memory
    points: 0
    calls: {forbid: [{name: cudaMemcpy*, direction: DeviceToHost}, cudaMallocManaged, cudaMallocHost]}
    hint: Let the kernels do all of the work, and take any extra room from cudaMalloc.

  - name: Is nearly as fast as the solution
    points: 10
    speed: {full: 3, zero: 6, by: estimate}
    hint: The inner loop needs no double, no pow and no division.
