version: 1
title: Where a thread is in its launch
order: 11
topic: Arrays and grids
hints:
  - Write dim3(2, 4). Without the word dim3, C++ reads (2, 4) as just 4.
  - Print the whole line with one printf, or other threads' text will land in the middle of it.
checks:
  - name: Launches 2 blocks of 2 x 4 threads
    points: 3
    launch: {kernel: showDims, grid: 2, block: [2, 4], count: 1}
    hint: The grid comes first, then the block. Each may be a dim3.

  - name: Each thread says where it is
    points: 4
    output:
      from: device
      each: {b: 0..1, x: 0..1, y: 0..3}
      line: "block ({b},0,0) of (2,1,1), thread ({x},{y},0) of (2,4,1)"
      printed_by: block == b and threadIdx.x == x and threadIdx.y == y
    hint: gridDim counts blocks, and blockDim counts threads.

  - name: Works in three dimensions
    points: 3
    needs: Each thread says where it is
    run: {kernel: showDims}
    matrix: [{grid: [4, 3, 2], block: [2, 3, 4]}, {grid: [1, 2, 11], block: [12, 1, 3]}]
    output: {from: device, same_as: solution}
    hint: Print all twelve numbers from the built-in variables, even those that are 0 or 1 here.
