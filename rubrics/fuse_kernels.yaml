version: 1
title: "Make it faster: thirty-two launches in one"
order: 56
topic: Neural networks
build: {provided: harness.h}
run: {harness: fuse_kernels.cu, args: 131072 16}
hints:
  - No element depends on another, so nothing needs the barrier that the end of a launch gives.
  - Move the loop over the layers into the kernel, between one load and one store.
checks:
  - name: Applies every layer
    points: 0
    matrix: {args: [1 1, 1000 2, 259 41, 131072 16, 1000000 1]}
    buffer: {result: x, type: float, tolerance: {abs: 1e-3, rel: 1e-4}}
    hint: Each layer has its own scale and shift, and damps a negative result before the next begins.

  - name: Has no races or memory errors
    points: 0
    matrix: {args: [259 41, 259 1000]}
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
    hint: One launch can do it all.
