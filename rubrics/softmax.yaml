version: 1
title: "Make it faster: softmax"
order: 53
topic: Neural networks
build: {provided: harness.h}
run: {harness: softmax.cu, args: 128 2048 -3 3}
hints:
  - Give each row a block, whose threads step along it by blockDim.x.
  - Each thread finds the largest of its own scores, and the block combines those. Then do the same for the sum.
checks:
  - name: Finds the shares of each row
    points: 0
    matrix:
      args: [1 1 -3 3, 5 33 -1000 -995, 131 300 -1000 1000, 3 5000 995 1000, 2 4999 -3 3 900, 2 4999 0 1 15, 64 33 -1000 -1,
             1100 2 -3 3, 128 2048 -3 3]
    buffer: {result: shares, type: float, tolerance: {abs: 1e-9, rel: 2e-4}, unwritten: -999}
    hint: A thread with no score must bring -INFINITY to the maximum and 0 to the sum.

  - name: Has no races or memory errors
    points: 0
    matrix: {args: [5 33 -1000 -995, 3 5000 995 1000]}
    clean: true
    hint: If both reductions use one shared array, wait until all have read the first result.

  # The estimate counts only kernels, so work on the host would be free.
  - name: Keeps the data in device memory
    points: 0
    calls: {forbid: [{name: cudaMemcpy*, direction: DeviceToHost}, cudaMallocManaged, cudaMallocHost]}
    hint: Let the kernels do all of the work, and take any extra room from cudaMalloc.

  - name: Is nearly as fast as the solution
    points: 10
    speed: {full: 8, zero: 24, by: estimate}
    hint: Many threads should share each row, and read neighbouring scores.
