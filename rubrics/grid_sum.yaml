version: 1
title: "Make it faster: one sum of a million numbers"
order: 41
topic: Reduce and scan
build: {provided: harness.h}
run: {harness: grid_sum.cu, args: [1048576]}
hints:
  - Only one thread of each block should touch *total.
  - A few hundred blocks fill a GPU. Let each thread add its share in a register before the block meets.
checks:
  - name: Sums any number of elements
    points: 0
    matrix: &lengths [{n: 1, schedule: forward}, {n: 259, schedule: forward}, {n: 3001, schedule: reversed}]
    run: &length {args: ["{n}"]}
    buffer: {result: total, type: float, tolerance: {abs: 0.2, rel: 1e-4}, unwritten: -999}
    hint: A thread with no element adds 0, and *total must be cleared first.

  - name: Sums millions of elements
    points: 0
    matrix: [{args: 1048576, schedule: forward}, {args: 2499999, schedule: reversed}]
    buffer: {result: total, type: float, tolerance: {rel: 2e-4}, unwritten: -999}
    hint: With fewer threads than elements, each thread needs a loop.

  - name: Has no races or memory errors
    points: 0
    matrix: *lengths
    run: *length
    clean: true
    hint: Each step of a tree reads what the one before it wrote.

  # The estimate counts only kernels, so work on the host would be free.
  - name: Keeps the data in device memory
    points: 0
    calls: {forbid: [{name: cudaMemcpy*, direction: DeviceToHost}, cudaMallocManaged, cudaMallocHost]}
    hint: Let the kernels do all of the work, and take any extra room from cudaMalloc.

  - name: Is nearly as fast as the solution
    points: 10
    speed: {full: 6, zero: 24, by: estimate}
    hint: Count the atomic operations on *total, and see that there are blocks for every SM.
